import sys
from contextlib import closing

import apsw
import pytest
from harness.killing import acknowledged_between_kills, found_in_log
from harness.log_client import CROP

from gaborscope_service.log.database import log_path


def post(client):
    return client.post("/predict", content=CROP).json()


def assert_answers_without_logging(client):
    reply, health = post(client), client.get("/health").json()
    assert (reply["label"], reply["id"]) == ("longitudinal", "")
    assert "not logging" in reply["warnings"][0]
    assert (health["status"], health["logging"]) == ("degraded", False)
    assert "not logging" in health["warnings"][0]


@pytest.mark.skipif(sys.platform != "linux", reason="finds the workers in /proc")
def test_what_was_acknowledged_survives_sigkill(home):
    acknowledged = acknowledged_between_kills(home, kills=2)
    found = found_in_log(home)
    assert acknowledged.ids and acknowledged.ids <= found.ids
    assert acknowledged.labelled <= found.labelled


def test_the_cap_drops_the_oldest_shots_but_no_labelled_one(started, home, eventually):
    with started(max_log_bytes="2MB") as client:
        labelled, dropped = post(client)["id"], post(client)["id"]
        client.put(f"/shots/{labelled}/label", json={"label": "vortex"})
        ids = [post(client)["id"] for _ in range(150)]
        eventually(lambda: len(found_in_log(home).ids) * len(CROP) / 2 < 2e6)
        assert client.get(f"/shots/{dropped}").status_code == 404
    kept = found_in_log(home).ids
    assert len(kept) > 25
    assert kept == {labelled, *ids[1 - len(kept) :]}


def test_a_log_full_of_labels_gives_no_id_that_it_does_not_keep(started, eventually):
    with started() as client:
        labelled = [post(client)["id"] for _ in range(25)]
        for shot_id in labelled:
            client.put(f"/shots/{shot_id}/label", json={"label": "vortex"})
    with started(max_log_bytes="1MB") as client:
        ids = [post(client)["id"] for _ in range(10)]
        eventually(lambda: "MAX_LOG_BYTES" in client.get("/health").text)
        assert_answers_without_logging(client)
        kept = {shot["id"] for shot in client.get("/shots").json()["shots"]}
        assert kept == {*labelled, *ids} - {""}
        for shot_id in labelled[:15]:
            client.put(f"/shots/{shot_id}/label", json={"label": ""})
        eventually(lambda: client.get("/health").json()["logging"])
        assert post(client)["id"]


def test_a_full_disk_stops_the_log_only_while_it_is_full(client):
    resource = pytest.importorskip("resource")
    assert post(client)["id"]
    # As on a full disk, no file can then grow.
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        assert_answers_without_logging(client)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert post(client)["id"]
    assert client.get("/health").json()["logging"] is True
    assert len(client.get("/shots").json()["shots"]) == 2
    assert "gaborscope_unlogged_shots_total 1.0" in client.get("/metrics").text


def test_a_home_that_cannot_be_written_to_still_serves(started, home):
    home.touch()  # permissions would not stop root
    with started() as client:
        assert client.get("/health").json()["logging"] is False
        assert_answers_without_logging(client)
        assert client.get("/shots?format=csv").json()["status"] == "log_unavailable"
        assert client.get("/metrics").status_code == 200


def test_a_log_from_a_later_release_is_left_alone(started, home):
    home.mkdir()
    with closing(apsw.Connection(str(log_path(home)))) as database:
        database.execute("PRAGMA user_version = 99")
    before = log_path(home).read_bytes()
    with started() as client:
        assert_answers_without_logging(client)
        assert "format 99" in post(client)["warnings"][0]
    assert log_path(home).read_bytes() == before
