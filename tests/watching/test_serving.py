import json
from urllib.request import urlopen

import pytest
from fastapi.testclient import TestClient
from harness.live_server import serving

from gaborscope.errors import InvalidInputError
from gaborscope_service.app import create_app
from gaborscope_service.settings import ServiceSettings
from gaborscope_service.watching.watcher import Watcher


def test_a_killed_service_goes_on_where_it_was_and_writes_nothing_to_the_folder(lab, eventually):
    names = [lab.save(f"{number:03}.npy").name for number in range(200)]
    with serving("--watch", str(lab.folder)) as server:
        eventually(lab.shots)
        assert json.load(urlopen(f"{server.url}/health"))["status"] == "ok"
        server.process.kill()
    assert lab.after(1) == names
    assert sorted(path.name for path in lab.folder.iterdir()) == names


def test_one_worker_watches_and_another_takes_over(lab, eventually):
    other = Watcher(lab.service, lab.folder)
    first = lab.watcher.running()
    first.__enter__()
    with other.running():
        lab.save("a.npy")
        eventually(lab.shots)
        assert not other._tree.stamps
        first.__exit__(None, None, None)
        lab.save("b.npy")
        eventually(lambda: len(lab.shots()) > 1)
    assert [shot.shot for shot in lab.shots()] == ["a.npy", "b.npy"]


def test_two_watchers_without_the_lock_still_log_a_shot_once(lab, monkeypatch):
    other, add_all = Watcher(lab.service, lab.folder), lab.service.writer.add_all

    def let_the_other_go_first(*arguments):
        monkeypatch.setattr(lab.service.writer, "add_all", add_all)
        other.work(1)
        return add_all(*arguments)

    lab.save("a.npy")
    other.work(0)
    monkeypatch.setattr(lab.service.writer, "add_all", let_the_other_go_first)
    assert lab.after(1) == ["a.npy"] and not lab.watcher.warnings()


def test_health_says_when_the_folder_is_missing(tmp_path, eventually):
    service = create_app(ServiceSettings(watch=tmp_path / "share"))
    with TestClient(service, base_url="http://127.0.0.1:8000") as client:
        health = client.get("/health").json()
        assert health["status"] == "degraded" and "watched folder" in health["warnings"][0]
        (tmp_path / "share").mkdir()
        eventually(lambda: client.get("/health").json()["status"] == "ok")


def test_watching_needs_a_log_that_lies_outside_the_folder(home, tmp_path):
    with pytest.raises(InvalidInputError, match="GABORSCOPE_HOME"):
        ServiceSettings(watch=home.parent)
    with pytest.raises(InvalidInputError, match="GABORSCOPE_LOG"):
        ServiceSettings(watch=tmp_path / "shots", log=False)
