import io

import httpx2
import numpy as np
import pytest
from harness.live_server import serving
from matplotlib.image import imsave

MULTIPART = {"content-type": "multipart/form-data; boundary=cut"}


def unnamed_part(data, line_end=b"\r\n"):
    """As LabVIEW sends data from memory: no file name and no content type."""
    lines = [b"--cut", b'Content-Disposition: form-data; name="image"', b"", data, b"--cut--", b""]
    return line_end.join(lines)


def test_every_way_to_send_frames_gives_one_answer(client, npy, frames):
    atoms, light, dark = frames
    replies = [
        client.post("/predict", **upload).json()["excitations"]
        for upload in [
            {
                "content": npy(frames),
                "headers": {"content-type": "application/x-www-form-urlencoded"},
            },
            {"content": npy(frames), "headers": {"content-type": "application/json"}},
            {"content": npy(np.moveaxis(frames, 0, -1))},
            {"content": unnamed_part(npy(frames)), "headers": MULTIPART},
            {"files": {"image": npy(frames)}},
            {"files": {"dark": npy(dark), "Light": npy(light), "atoms": npy(atoms)}},
            {"json": {"image": frames.tolist()}},
            {"json": {"dark": dark.tolist(), "light": light.tolist(), "atoms": atoms.tolist()}},
        ]
    ]
    assert len(replies[0]) == 1
    assert all(reply == replies[0] for reply in replies)


@pytest.mark.parametrize("colours", ["viridis", "magma"])
def test_a_colour_picture_is_one_image_read_by_its_brightness(client, npy, crop, colours):
    file = io.BytesIO()
    imsave(file, crop, cmap=colours, format="png")
    picture, values = (
        client.post("/tabularize", content=body).json() for body in (file.getvalue(), npy(crop))
    )
    assert "colour" in picture["warnings"][0]
    for name in "amplitude_difference", "width":
        assert picture["features"][name] == pytest.approx(values["features"][name], rel=0.1)


def test_a_colour_map_that_brightness_cannot_undo_gets_no_class(client, crop):
    file = io.BytesIO()
    imsave(file, crop, cmap="jet", format="png")
    reply = client.post("/predict", content=file.getvalue()).json()
    assert (reply["status"], "jet" in reply["message"]) == ("unfamiliar", True)


def test_a_large_part_without_a_file_name_is_read_intact(client, npy, crop):
    body = unnamed_part(npy(crop.repeat(6, 0).repeat(6, 1)))
    assert len(body) > 2**21
    assert client.post("/predict", content=body, headers=MULTIPART).json()["label"] == "partial"


def test_fields_left_blank_in_a_form_are_no_parts(client, npy, crop):
    blanks = dict.fromkeys(("atoms", "light", "dark"), "")
    assert client.post("/predict", data=blanks, files={"image": npy(crop)}).json()["status"] == "ok"


def test_a_request_that_cannot_be_read_gets_a_short_4xx_with_the_cause(client, npy, crop):
    image = npy(crop)
    for path, upload, cause in [
        ("", {"content": b""}, "empty"),
        ("", {"content": image[:5000]}, "cut"),
        ("", {"content": npy(crop[:5])}, "minimum size is 16 x 16"),
        ("", {"content": npy([crop] * 5)}, "/predict/batch"),
        ("", {"files": {"photo": image}}, "part named image"),
        ("", {"files": [("image", image), ("image", image)]}, "/predict/batch"),
        ("", {"files": {"atoms": image}}, "light frame is missing"),
        ("", {"files": {"atoms": image, "light": image, "dark": b""}}, "dark frame"),
        ("", {"files": {"atoms": image, "light": npy(crop[1:])}}, "differ in shape"),
        ("", {"content": unnamed_part(image, b"\n"), "headers": MULTIPART}, "CR LF"),
        ("", {"content": unnamed_part(image)[:-20], "headers": MULTIPART}, "cut off"),
        ("?angle=nan", {"content": image}, "angle"),
        ("?saturation_counts=0", {"content": image}, "saturation_counts"),
        ("?model=other", {"content": image}, "solitons:1"),
    ]:
        reply = client.post("/predict" + path, **upload)
        assert 400 <= reply.status_code < 500
        assert reply.json().keys() == {"status", "message"}
        assert cause in reply.json()["message"]
        assert len(reply.text) < 500
    assert client.post("/predict", content=image).json()["status"] == "ok"


@pytest.mark.usefixtures("home")
def test_the_limits_hold_also_for_chunked_uploads(npy, crop):
    limits = {
        "GABORSCOPE_MAX_BODY_BYTES": "400000",
        "GABORSCOPE_MAX_PIXELS": "70000",
        "GABORSCOPE_MAX_BATCH": "2",
    }
    small = npy(crop[:20, :20])
    with serving(**limits) as server, httpx2.Client(base_url=server.url) as client:
        assert client.post("/predict", content=iter([npy(crop)])).json()["label"] == "partial"
        for path, upload, setting in [
            ("/predict", {"content": bytes(400_001)}, "BODY"),
            ("/predict", {"content": iter([bytes(100_001)] * 4)}, "BODY"),
            ("/predict", {"content": npy(np.zeros((300, 300), "u1"))}, "PIXELS"),
            (
                "/predict/batch",
                {"files": [("image", npy(np.zeros((200, 200), "u1")))] * 2},
                "PIXELS",
            ),
            ("/predict/batch", {"files": [("image", small)] * 3}, "BATCH"),
            ("/predict/batch", {"content": npy([crop] * 3)}, "BATCH"),
        ]:
            reply = client.post(path, **upload)
            assert reply.status_code == 413
            assert f"GABORSCOPE_MAX_{setting}" in reply.json()["message"]
