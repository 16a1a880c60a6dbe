import io
import shutil

import numpy as np
import pytest
from fastapi.testclient import TestClient
from PIL import Image

from gaborscope import load_model
from gaborscope.model.store import Store
from gaborscope.samples import SAMPLES
from gaborscope_service.app import create_app
from gaborscope_service.page.shots import frame_order
from gaborscope_service.settings import ServiceSettings
from gaborscope_training.simulation.scene import Scene

PARTIAL = (SAMPLES / "partial.npy").read_bytes()


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


SHOTS = {
    "ok": PARTIAL,
    "several": npy(Scene.draw(["longitudinal"] * 2, 3).crop()),
    "no_excitation": npy(Scene.draw([], 3).crop()),
    "no_atoms": npy(np.zeros((132, 164))),
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """One service for all, because its drawing process takes seconds to start."""
    settings = ServiceSettings(home=tmp_path_factory.mktemp("home"), token=None)
    with TestClient(create_app(settings), base_url="http://127.0.0.1:8000") as client:
        yield client


def types_in(reply):
    if isinstance(reply, dict):
        return {key: types_in(value) for key, value in reply.items()}
    return type(reply)


@pytest.mark.parametrize("status", SHOTS)
def test_every_status_has_the_same_keys_and_a_picture(client, status):
    reply = client.post("/explain", content=SHOTS[status]).json()
    assert reply["status"] == status
    assert types_in(reply) == types_in(client.post("/explain", content=PARTIAL).json())
    assert bool(reply["reasons"]) == (status in ("ok", "several"))

    logged = client.get("/shots").json()
    drawn = client.post("/explain?format=png", content=SHOTS[status])
    for response in drawn, client.get(f"/shots/{reply['id']}/picture"):
        assert response.headers["content-type"] == "image/png"
        assert Image.open(io.BytesIO(response.content)).width > 800
    assert client.get("/shots").json() == logged


def test_each_of_several_excitations_has_its_own_reasons(client):
    first, second, third = (
        client.post(f"/explain?excitation={index}", content=SHOTS["several"]) for index in range(3)
    )
    assert first.json()["reasons"] != second.json()["reasons"]
    assert third.status_code == 422


def test_a_logged_shot_is_drawn_with_the_cameras_angle(client):
    frames = npy(Scene.draw(["longitudinal"], 1).frames(angle=43.0))
    reply = client.post("/predict?angle=43", content=frames).json()
    html = client.get(f"/view/shots/{reply['id']}").text
    assert "43°" in html and f"{reply['excitations'][0]['position']:+.1f} px" in html


def test_a_shot_whose_version_was_deleted_is_shown_as_it_was_logged(client):
    home = client.app.state.service.settings.home
    Store(home).add("gone", load_model().artifact)
    reply = client.post("/predict?model=gone", content=PARTIAL).json()
    thumbnail = client.get(f"/view/shots/{reply['id']}/thumbnail").content
    shutil.rmtree(home / "models" / "gone")
    assert client.get(f"/view/shots/{reply['id']}/thumbnail").content == thumbnail
    html = client.get(f"/view/shots/{reply['id']}").text
    assert reply["label"] in html and "deleted" in html and "data:image/png" in html
    assert client.get(f"/shots/{reply['id']}/picture").content.startswith(b"\x89PNG")


def test_the_global_explanation_is_enough_to_score_a_shot(client):
    overview = client.get("/models/solitons").json()
    reply = client.post("/explain", content=PARTIAL).json()
    assert overview["card"] == load_model().card.model_dump(mode="json")

    def bin_of(feature, edges):
        return np.searchsorted(edges[1:-1], reply["features"][feature], "right")

    for name, own in overview["explanations"].items():
        logit = own["intercept"]
        for shape in own["shapes"]:
            logit += shape["scores"][bin_of(shape["term"], shape["edges"])]
            assert sum(shape["hits"]) == overview["card"]["classes"][name]
        for pair in own["pairs"]:
            row, column = map(bin_of, pair["features"], (pair["row_edges"], pair["column_edges"]))
            logit += pair["scores"][row][column]
        assert logit == pytest.approx(reply["explanations"][name]["logit"])
        importances = [term["importance"] for term in own["importances"]]
        assert importances == sorted(importances, reverse=True)


@pytest.mark.parametrize(
    "path",
    [
        "/models/nothing",
        "/shots/1/picture",
        "/page/shots.py",
        "/page/..%2Fshots.py",
        "/view/models/solitons/plot?label=nothing",
        "/view/models/solitons/plot?label=partial&term=width&values=1&values=2",
        "/view/models/solitons/plot?label=partial&term=width&values=nan",
    ],
)
def test_what_does_not_exist_is_refused_with_a_message(client, path):
    response = client.get(path)
    assert response.status_code in (404, 422) and response.json()["message"]


@pytest.mark.parametrize(
    "names",
    [
        ["r7_withAtoms.tif", "r7_probe.tif", "r7_bg.tif"],
        ["0050atoms.fits", "0050noatoms.fits", "0050atomsref.fits"],
        ["Image_0160.tiff", "Probe_0160.tiff", "Background_0160.tiff"],
        ["raw_1.bmp", "raw_2.bmp", "raw_3.bmp"],
        ["shot.png", "light.png"],
    ],
)
def test_frames_are_put_in_order_by_their_names(names):
    dropped = names[::-1]
    assert [dropped[index] for index in frame_order(dropped)] == names
