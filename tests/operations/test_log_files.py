"""What people do to the log's files while the service runs."""

import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import apsw
import pytest
from harness.killing import found_in_log, ready_workers
from harness.live_server import serving
from harness.log_client import CROP, Caller

from gaborscope_service.log.database import connect, log_path
from gaborscope_service.log.files import open_files
from gaborscope_service.log.schema import FORMAT

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="open files cannot be moved")


def post(client, count):
    return {client.post("/predict", content=CROP).json()["id"] for _ in range(count)}


def listed(client):
    return {shot["id"] for shot in client.get("/shots").json()["shots"]}


def move(home, pattern, archive):
    archive.mkdir()
    for path in sorted(home.glob(pattern)):
        # The service clears away the side files of a log that has gone.
        if path.exists():
            path.rename(archive / path.name)


@pytest.mark.parametrize("read_first", [False, True])
@pytest.mark.parametrize("pattern", ["shots.sqlite*", "shots.sqlite", "the home"])
@pytest.mark.parametrize("keep", [False, True], ids=["rm", "mv"])
def test_a_log_that_is_taken_away_is_followed_by_a_new_one(
    started, home, tmp_path, keep, pattern, read_first
):
    archive = tmp_path / "archive"
    with started() as client:
        earlier = post(client, 3)
        home.rename(archive) if pattern == "the home" else move(home, pattern, archive)
        if not keep:
            shutil.rmtree(archive)
        assert not read_first or listed(client) == set()
        later = post(client, 3)
        assert listed(client) == later
        assert client.get("/health").json()["status"] == "ok"
    assert found_in_log(home).ids == later
    assert not keep or found_in_log(archive).ids == earlier


@pytest.mark.parametrize("pattern", ["*-wal", "*-shm", "shots.sqlite-*"])
def test_removing_side_files_loses_nothing(started, home, pattern):
    with started() as client:
        ids = post(client, 3)
        for path in home.glob(pattern):
            path.unlink()
        assert listed(client) == ids
        ids |= post(client, 3)
    assert found_in_log(home).ids == ids


def test_a_log_put_in_its_place_never_meets_the_old_side_files(started, home, tmp_path):
    with started(home=tmp_path / "other") as client:
        restored = post(client, 5)
    with started() as client:
        post(client, 2)
        log_path(tmp_path / "other").replace(log_path(home))
        assert listed(client) == restored
        restored |= post(client, 2)
    assert found_in_log(home).ids == restored


def test_side_files_left_by_a_kill_do_not_enter_a_new_log(started, home, tmp_path):
    with started(home=tmp_path / "killed") as client:
        post(client, 3)
        shutil.copytree(tmp_path / "killed", home, ignore=shutil.ignore_patterns("*.sqlite"))
    with started() as client:
        ids = post(client, 2)
    assert found_in_log(home).ids == ids


@pytest.mark.skipif(sys.platform != "linux", reason="finds the workers in /proc")
def test_two_workers_under_load_put_each_shot_in_one_whole_log(home, tmp_path):
    ids, done = [], Event()

    def load(port):
        while not done.is_set():
            with closing(Caller(port)) as caller:
                ids.append(caller.predict()["id"])
                caller.call("GET", "/shots?limit=1")

    def wait_for_shots():
        wanted = len(ids) + 20
        while len(ids) < wanted and not any(caller.done() for caller in callers):
            time.sleep(0.01)

    archives = [tmp_path / str(n) for n in range(6)]
    with serving("--workers", "2") as server, ThreadPoolExecutor(3) as pool:
        ready_workers(server, home, 2)
        callers = [pool.submit(load, server.port) for _ in range(3)]
        try:
            for archive in archives:
                wait_for_shots()
                move(home, "shots.sqlite", archive)
            wait_for_shots()
        finally:
            done.set()
        for caller in callers:
            caller.result()
    found = [found_in_log(folder).ids for folder in (*archives, home)]
    assert all(found)
    assert sorted(shot_id for shots in found for shot_id in shots) == sorted(ids)


def test_many_can_open_a_format_1_log_at_once(format_1_log, home):
    format_1_log([100.0, 200.0, 150.0])

    def steps(_):
        with closing(connect(log_path(home))) as database:
            return database.execute("SELECT id FROM clock_steps; PRAGMA user_version").get

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(steps, range(4))) == [[200_000_001, FORMAT]] * 4


def test_the_log_never_runs_on_an_sqlite_that_can_corrupt_it(started, home, monkeypatch):
    monkeypatch.setattr(apsw, "sqlite_lib_version", lambda: "3.51.2")
    with started() as client:
        assert post(client, 1) == {""}
        assert "SQLite 3.51.2" in client.get("/health").text
    assert not log_path(home).exists()


def test_a_flush_reaches_the_disk_itself_on_macos(home):
    with closing(connect(log_path(home))) as database:
        assert database.pragma("fullfsync") == 1


def test_a_log_that_is_moved_while_it_is_being_opened_is_opened_anew(home, tmp_path):
    connect(path := log_path(home)).close()
    moves = [tmp_path / "moved.sqlite"]

    def prepare(database):
        if moves:
            path.rename(moves.pop())
        database.execute("PRAGMA journal_mode = WAL; CREATE TABLE anew (id)").fetchall()

    with closing(open_files(path, 1, prepare)) as database:
        assert not database.has_moved()
        assert database.execute("SELECT name FROM sqlite_schema").get == "anew"
