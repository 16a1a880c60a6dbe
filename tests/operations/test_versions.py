import os
import shutil

import pytest
from harness.log_client import CROP
from typer.testing import CliRunner

from gaborscope import load_model
from gaborscope.errors import DamagedArtifactError, InvalidInputError, NotFoundError
from gaborscope.model.store import Store
from gaborscope_cli.main import app


def answer(client):
    reply = client.post("/predict", content=CROP).json()
    return reply["version"], reply["label"], reply["warnings"]


@pytest.fixture
def newest(store):
    """The newest bundled version of `solitons`."""
    return max(store.versions("solitons"))


def test_a_later_version_waits_until_it_is_chosen(client, newest, add_version):
    add_version("vortex")
    assert answer(client) == (newest, "longitudinal", [])
    assert CliRunner().invoke(app, ["models", "use", "solitons:2"]).exit_code == 0
    assert answer(client) == (2, "vortex", [])
    assert "* solitons:2" in CliRunner().invoke(app, ["models"]).output


def test_a_first_version_is_used_at_once(client, store):
    assert client.post("/predict?model=ours", content=CROP).status_code == 404
    store.add("ours", store.get("solitons").artifact)
    assert client.post("/predict?model=ours", content=CROP).json()["version"] == 1


def test_only_a_named_version_that_loads_can_be_chosen(home, newest, add_version):
    (add_version("vortex") / "tables.npz").write_bytes(b"PK")
    for reference, error in {
        "solitons": InvalidInputError,
        "solitons:2": DamagedArtifactError,
        "solitons:3": NotFoundError,
    }.items():
        with pytest.raises(error):
            Store(home).use(reference)
    assert Store(home).in_use("solitons") == newest


@pytest.mark.parametrize("damage", [shutil.rmtree, lambda folder: (folder / "model.json").unlink()])
def test_after_a_restart_the_last_good_version_serves(
    started, store, add_version, damage, tmp_path
):
    _, _, broken = add_version("vortex"), add_version("canted"), add_version("partial")
    store.use("solitons:2")
    store.use("solitons:4")
    shutil.copytree(broken, tmp_path / "back-up")
    damage(broken)
    with started() as client:
        version, label, (warning,) = answer(client)
        assert (version, label) == (2, "vortex")
        assert "solitons:4" in warning and "solitons:2 answers" in warning
        assert client.get("/health").json()["warnings"] == [warning]
        assert client.post("/predict?model=solitons:4", content=CROP).status_code in (404, 409)
        with pytest.warns(UserWarning, match="solitons:4"):
            assert load_model("solitons").version == 2

        shutil.copytree(tmp_path / "back-up", broken, dirs_exist_ok=True)
        assert answer(client) == (4, "partial", [])


def test_an_unreadable_choice_of_version_is_reported(client, newest, add_version):
    (add_version("vortex").parent / "in-use").write_bytes(b"\xff")
    version, _, (warning,) = answer(client)
    assert version == newest and "models use" in warning


def test_drafts_of_killed_trainings_are_cleared_but_not_those_in_hand(store, add_version):
    for name in ".draft-killed", ".draft-running":
        (store.folder / name / "version").mkdir(parents=True)
    os.utime(store.folder / ".draft-killed", (0, 0))
    add_version("vortex")
    assert {path.name for path in store.folder.iterdir()} == {".draft-running", "solitons"}


def test_a_deleted_version_stops_answering_and_does_not_pass_on_its_number(
    client, store, newest, add_version
):
    folder = add_version("vortex")
    store.use("solitons:2")
    assert answer(client) == (2, "vortex", [])
    assert client.get("/view/models/solitons:2").status_code == 200
    shutil.rmtree(folder)
    assert add_version("canted").name == "3"
    version, _, (warning,) = answer(client)
    assert version == newest and "solitons:2" in warning
    assert client.get("/view/models/solitons:2").status_code == 404


def test_another_model_cannot_take_the_place_of_a_version(client, home, store, add_version):
    first, second = add_version("vortex"), add_version("canted")
    store.use("solitons:2")
    assert answer(client) == (2, "vortex", [])
    shutil.copytree(first, home / "back-up")
    shutil.copytree(second, first, dirs_exist_ok=True)
    assert client.post("/predict?model=solitons:2", content=CROP).status_code == 409
    with pytest.raises(DamagedArtifactError, match="rename the folder to 4"):
        load_model("solitons:2")
    shutil.copytree(home / "back-up", first, dirs_exist_ok=True)
    assert answer(client) == (2, "vortex", [])


def test_a_service_follows_a_home_that_is_made_anew(client, home, store, add_version):
    for label in "vortex", "canted":
        add_version(label)
        store.use("solitons:2")
        assert answer(client) == (2, label, [])
        assert load_model().predict(CROP).label == label
        shutil.rmtree(home / "models")
        shutil.rmtree(home / "version-numbers")
