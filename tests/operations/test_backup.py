import subprocess
import sys
from contextlib import closing

import apsw
import pytest
from harness.log_client import CROP

from gaborscope.errors import GaborscopeError
from gaborscope_service.backup import back_up
from gaborscope_service.log.database import connect, log_path


def post(client):
    return client.post("/predict", content=CROP).json()


@pytest.mark.skipif(sys.platform != "linux", reason="moves the default home by an XDG variable")
def test_a_back_up_of_the_default_home_made_while_serving_can_be_served(
    started, home, store, add_version, tmp_path, monkeypatch
):
    chosen = int(add_version("vortex").name)
    store.use(f"solitons:{chosen}")
    (home / "notes.txt").write_text("new objective")
    (tmp_path / "gaborscope").symlink_to(home)
    copy = tmp_path / "backups" / "first"
    with started() as client:
        saved = post(client)["id"]
        client.put(f"/shots/{saved}/label", json={"label": "canted"})
        monkeypatch.delenv("GABORSCOPE_HOME")
        monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
        said = subprocess.check_output([sys.executable, "-m", "gaborscope_cli", "backup", copy])
        assert b"1 shots, 1 labels" in said
        later = post(client)["id"]
    names = sorted(path.name for path in copy.iterdir())
    assert names == ["models", "notes.txt", "shots.sqlite", "version-numbers"]
    with started(home=copy) as client:
        new = post(client)
        shots = client.get("/shots").json()["shots"]
        assert (copy / "shots.sqlite-wal").exists()
    assert (new["version"], new["label"]) == (chosen, "vortex")
    assert [(s["id"], s["correction"]) for s in shots] == [(new["id"], ""), (saved, "canted")]
    assert new["id"] != later


@pytest.mark.parametrize("holds", ["no folder", "other files", "an empty log", "a damaged log"])
def test_a_home_with_nothing_to_save_is_refused(home, tmp_path, holds):
    if holds != "no folder":
        home.mkdir()
        (home / "thesis.tex").touch()
    if holds == "an empty log":
        connect(log_path(home)).close()
    if holds == "a damaged log":
        log_path(home).write_bytes(CROP)
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(GaborscopeError, match=r"nothing to back up|cannot be backed up"):
        back_up(home, tmp_path / "copy")
    assert sorted(tmp_path.rglob("*")) == before


def test_a_back_up_overwrites_nothing_and_changes_no_format(home, format_1_log):
    format_1_log([100.0])
    inside = home / "copy"  # a container can write nowhere else
    inside.mkdir()
    assert back_up(home, inside) == (1, 0, 0)
    for taken in inside, log_path(inside), home:
        with pytest.raises(GaborscopeError, match="not an empty folder"):
            back_up(home, taken)
    for folder in home, inside:
        with closing(apsw.Connection(str(log_path(folder)))) as database:
            assert database.pragma("user_version") == 1


def test_a_failed_back_up_leaves_nothing_that_looks_like_one(home, format_1_log, tmp_path):
    format_1_log([100.0])
    (home / "models").symlink_to(tmp_path / "unmounted")
    with pytest.raises(OSError, match="models"):
        back_up(home, tmp_path / "copy")
    assert not (tmp_path / "copy").exists()
