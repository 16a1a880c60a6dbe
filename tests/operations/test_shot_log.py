import csv
import io
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from harness.log_client import CROP
from harness.long_log import fill
from PIL import Image

from gaborscope.images.reading import read_image
from gaborscope.images.shot import Shot
from gaborscope.samples import SAMPLES
from gaborscope_service.log.database import connect, log_path
from gaborscope_service.log.labelled import labelled_shots
from gaborscope_service.log.pixels import pack_image, unpack_image
from gaborscope_service.log.queries import ShotFilter
from gaborscope_training.simulation.scene import Scene

CLASSES = "longitudinal", "partial", "vortex", "canted"


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def post(client, body=CROP, **query):
    return client.post("/predict", params=query, content=body).json()


def label(client, shot, name):
    return client.put(f"/shots/{shot['id']}/label", json={"label": name})


def listed(client, **query):
    return [shot["id"] for shot in client.get("/shots", params=query).json()["shots"]]


@pytest.fixture
def shots(client):
    """The replies to one shot of each class, and to an empty frame."""
    bodies = [(SAMPLES / f"{name}.npy").read_bytes() for name in CLASSES]
    bodies.append(npy(np.zeros((132, 164))))
    return [post(client, body, shot=f"run{n}") for n, body in enumerate(bodies)]


def test_the_log_gives_back_the_reply_as_it_was_sent(client, shots):
    added = {"apparatus_values", "time", "correction", "excitation_corrections", "has_image"}
    added.add("variables")
    for reply in shots:
        logged = client.get(f"/shots/{reply['id']}").json()
        assert logged.keys() - reply.keys() == added
        assert {key: logged[key] for key in reply} == reply


def test_every_route_that_answers_a_shot_logs_a_prediction(client):
    replies = [client.post(path, content=CROP).json() for path in ("/explain", "/tabularize")]
    replies += client.post("/predict/batch", content=npy([read_image(CROP)] * 2)).json()
    logged = client.get("/shots").json()["shots"]
    assert [shot["id"] for shot in reversed(logged)] == [reply["id"] for reply in replies]
    assert [shot["label"] for shot in logged] == ["longitudinal"] * 4


def test_a_caller_can_keep_a_shot_out_of_the_log(client):
    assert post(client, log=False)["id"] == ""
    assert listed(client) == []


def test_the_log_can_be_switched_off(started, home):
    with started(log=False) as client:
        assert (post(client)["id"], post(client)["warnings"]) == ("", [])
        assert client.get("/health").json()["logging"] is False
    assert not log_path(home).exists()


@pytest.mark.parametrize("order", ["newest", "least_certain"])
def test_pages_hold_each_shot_once(client, shots, order):
    post(client)  # as certain as the first
    seen, query = [], {"order": order, "limit": 1}
    while True:
        page = client.get("/shots", params=query).json()
        seen += [shot["id"] for shot in page["shots"]]
        if not page["next"]:
            break
        query["before"] = page["next"]
    assert seen == listed(client, order=order)
    assert len(seen) == {"newest": 6, "least_certain": 5}[order]


def test_filters_narrow_the_list(client, shots):
    ids = [shot["id"] for shot in shots]
    label(client, shots[1], "vortex")
    assert listed(client, shot="run2") == listed(client, label=shots[2]["label"]) == [ids[2]]
    status, version = shots[4]["status"], shots[4]["version"]
    assert listed(client, status=status, model="solitons", version=version) == [ids[4]]
    assert listed(client, after=ids[2]) == [ids[4], ids[3]]
    assert listed(client, corrected=True) == [ids[1]]
    assert listed(client, corrected=False, before=ids[3]) == [ids[2], ids[0]]
    assert listed(client, model="paper") == listed(client, until="2020-01-01") == []
    time = client.get(f"/shots/{ids[3]}").json()["time"]
    assert ids[3] in listed(client, since=time) and ids[0] in listed(client, until=time)


def test_a_class_is_found_as_corrected(client, shots):
    ids, given = [shot["id"] for shot in shots], shots[2]["label"]
    two = post(client, npy(Scene.draw(["longitudinal"] * 2, 1).crop()))["id"]
    label(client, shots[1], given)
    client.put(f"/shots/{two}/label", json={"label": given, "excitation": 1})
    assert listed(client, corrected_label=given) == [two, ids[2], ids[1]]
    assert listed(client, corrected_label=given, corrected=False) == [ids[2]]
    assert listed(client, corrected_label=given, corrected=True, before=two) == [ids[1]]
    assert listed(client, corrected_label=given, label=shots[1]["label"]) == [ids[1]]
    assert listed(client, corrected_label=shots[1]["label"]) == []


def test_a_failed_shot_keeps_a_small_picture_that_takes_no_label(client, home):
    atoms, light, dark = Scene.draw(["longitudinal"], 1).frames().astype(float)
    dark[0, 0] = 1e300
    failed = post(client, npy(np.stack([light, atoms, dark])))
    picture = Image.open(io.BytesIO(client.get(f"/view/shots/{failed['id']}/thumbnail").content))
    left, right = np.hsplit(np.array(picture.convert("L")), 2)
    assert max(left.shape) <= 100 and right[37, 42] < left[37, 42] / 2
    assert client.get(f"/shots/{failed['id']}").json()["has_image"] is False
    assert label(client, failed, "vortex").status_code == 422
    assert client.get(f"/shots/{failed['id']}/image").status_code == 404
    with closing(connect(log_path(home))) as database:
        assert database.execute("DELETE FROM shots; SELECT count(*) FROM previews").get == 0


def test_a_search_finds_either_id_and_a_part_of_a_recent_one(client, home):
    fill(home, 1500)
    (oldest,) = listed(client, shot="run1")
    assert listed(client, search=oldest) == listed(client, search="run1", status="clipped")[-1:]
    assert len(listed(client, search="N149")) == 10
    assert listed(client, search="%") == []


def test_the_least_certain_come_first_until_they_are_corrected(client, shots):
    ranked = sorted(shots[:4], key=lambda shot: shot["probabilities"][shot["label"]])
    assert listed(client, order="least_certain") == [shot["id"] for shot in ranked]
    label(client, ranked[0], "vortex")
    assert listed(client, order="least_certain") == [shot["id"] for shot in ranked[1:]]


def test_paging_goes_on_after_its_last_shot_is_dropped(client, shots, home):
    first, *rest = listed(client, order="least_certain")
    cursor = client.get("/shots?order=least_certain&limit=1").json()["next"]
    assert listed(client, order="least_certain", before=first) == rest
    with closing(connect(log_path(home))) as database:
        database.execute("DELETE FROM shots WHERE id = ?", (first,))
    assert listed(client, order="least_certain", before=cursor) == rest
    assert client.get(f"/shots?order=least_certain&before={first}").status_code == 404


def test_csv_holds_every_page_and_no_formula(client, home):
    fill(home, 450)
    post(client, shot="=1+1")
    rows = list(csv.DictReader(io.StringIO(client.get("/shots?format=csv").text)))
    assert len({row["id"] for row in rows}) == 451
    assert (rows[0]["shot"], rows[0]["excitation"]) == ("'=1+1", "longitudinal")
    assert 0.5 < float(rows[0]["confidence"]) <= 1


def test_a_label_is_checked_and_can_be_taken_back(client, shots):
    assert label(client, shots[0], "vortex").json()["correction"] == "vortex"
    assert "longitudinal" in label(client, shots[0], "swirl").json()["message"]
    assert label(client, shots[4], "vortex").status_code == 422
    assert label(client, {"id": "7"}, "vortex").status_code == 404
    assert label(client, shots[0], "").json()["correction"] == ""


@pytest.mark.parametrize(
    "path",
    [
        "/shots/" + "9" * 30,
        "/shots/1e3/image",
        "/shots?before=x",
        "/shots?limit=0",
        "/shots?version=" + "9" * 30,
        "/shots?since=yesterday",
        "/trend?periods=0",
        "/drift?model=../x",
    ],
)
def test_a_bad_query_is_refused(client, path):
    response = client.get(path)
    assert response.status_code in (404, 422)
    assert response.json().keys() == {"status", "message"}


@pytest.mark.parametrize("body", [CROP, b"\x89PNG\xff", b'{"label": "\\ud800"}', b'{"label": NaN}'])
def test_a_bad_body_for_a_label_gets_a_short_refusal(client, body):
    path = f"/shots/{post(client)['id']}/label"
    response = client.put(path, content=body, headers={"Content-Type": "application/json"})
    assert 400 <= response.status_code < 500
    assert len(response.json()["message"]) < 200


def test_training_reads_the_labelled_images_while_the_service_runs(client, shots, home, store):
    label(client, shots[3], "partial")
    label(client, shots[0], "vortex")
    first, second = labelled_shots(home, "solitons")
    assert (first.id, first.label, second.label) == (shots[0]["id"], "vortex", "partial")
    crop = store.get("solitons").read(Shot.of(read_image(CROP))).image
    assert np.abs(first.image - crop).max() < 1e-4 * crop.max()
    assert np.array_equal(read_image(client.get(f"/shots/{first.id}/image").content), first.image)
    assert list(labelled_shots(home, "paper")) == []


def test_reading_labels_needs_no_web_framework():
    check = "import sys, gaborscope_service.log.labelled; sys.exit('starlette' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@pytest.mark.parametrize("scale", [0.0, 1e-20, 1.0, 1e30])
def test_a_colour_image_of_any_scale_survives_packing(scale):
    image = np.random.default_rng(0).normal(0, scale, (3, 24, 30)).astype(np.float32).T
    assert np.abs(unpack_image(pack_image(image)) - image).max() <= 2e-4 * scale


def test_the_trend_counts_corrections_and_failed_shots(client, shots):
    label(client, shots[1], shots[0]["label"])
    trend = client.get("/trend?periods=2").json()
    early, late = (dict(zip(trend["outcomes"], p["rates"], strict=True)) for p in trend["periods"])
    assert early[shots[0]["label"]] == 1
    assert late[shots[4]["status"]] == pytest.approx(1 / 3)
    positions = [shot["excitations"][0]["position"] for shot in shots[:2]]
    assert trend["periods"][0]["position"] == pytest.approx(np.mean(positions))


def steps_to_list(home, wanted):
    """Count SQLite's own instructions, which unlike seconds are the same in every run."""
    steps = []
    with closing(connect(log_path(home))) as database:
        database.set_progress_handler(lambda: bool(steps.append(1)), 10)
        wanted.rows(database, "reply", 5)
    return len(steps)


@pytest.mark.parametrize("clock_was_ahead", [False, True])
def test_listing_a_long_log_takes_no_more_steps(tmp_path, clock_was_ahead):
    fill(tmp_path / "short", 1000, clock_was_ahead)
    fill(tmp_path / "long", 10_000, clock_was_ahead)
    for query in (
        {},
        {"before": "1700005000000000"},
        {"until": "2023-11-15"},
        {"since": "2023-11-14T23:00", "until": "2023-11-15", "label": "vortex"},
        {"order": "least_certain", "model": "solitons", "before": "1700005000000000_0.5"},
        {"status": "saturated", "model": "solitons"},
        {"label": "canted"},
        {"model": "paper"},
        {"shot": "run5", "status": "ok"},
        {"corrected": True, "model": "solitons"},
        {"corrected_label": "partial", "model": "solitons"},
        {"search": "run5", "model": "solitons"},
        {"search": "1700000010000000", "order": "least_certain"},
    ):
        wanted = ShotFilter(**query)
        short, long = (steps_to_list(tmp_path / size, wanted) for size in ("short", "long"))
        assert long <= 1.5 * short, query


def test_ids_keep_rising_after_the_clock_is_set_back(client, home):
    first = post(client)["id"]
    with closing(connect(log_path(home))) as database:
        database.execute("UPDATE shots SET id = id + 3600000000")
    assert int(post(client)["id"]) > int(first) + 3600000000
