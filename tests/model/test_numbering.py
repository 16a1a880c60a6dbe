"""Which number a version gets, and which is in use, as later releases bundle more models."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from gaborscope.errors import DamagedArtifactError
from gaborscope.model.artifact import read_artifact
from gaborscope.model.store import BUNDLED, Store
from gaborscope_training.simulation.saving import save_npz

PAPER, SOLITONS = BUNDLED / "paper" / "1", BUNDLED / "solitons" / "1"


@pytest.fixture(autouse=True)
def later_release(tmp_path, monkeypatch):
    for version in "solitons/1", "solitons/1001", "solitons/1002", "physics/1001":
        shutil.copytree(SOLITONS, tmp_path / "bundled" / version)
    monkeypatch.setattr("gaborscope.model.store.BUNDLED", tmp_path / "bundled")


def as_first_released(home, name, versions, in_use=""):
    for version in versions:
        shutil.copytree(PAPER, home / "models" / name / str(version))
    if in_use:
        (home / "models" / name / "in-use").write_text(in_use)


def add(home, name):
    return Store(home).add(name, read_artifact(PAPER)).version


@pytest.mark.parametrize(
    ("name", "own", "in_use", "version", "recipe", "following"),
    [
        ("solitons", [], "", 1002, "solitons", 2),
        ("solitons", [2], "", 1002, "solitons", 3),
        ("solitons", [2], "2\n1\n", 2, "paper", 3),
        ("solitons", [2], "1\n2\n", 1, "solitons", 3),
        ("solitons", [2], "2\n5\n1\n", 2, "paper", 6),
        ("solitons", [1000, 1001], "1001\n1\n", 1001, "paper", 2000),
        ("physics", [], "", 1001, "solitons", 2),
        ("physics", [1, 2], "", 1, "paper", 3),
        ("ours", [1, 2], "", 1, "paper", 3),
    ],
)
def test_a_home_keeps_its_choice_or_gets_the_newest_bundled_version(
    home, name, own, in_use, version, recipe, following
):
    as_first_released(home, name, own, in_use)
    assert add(home, name) == following
    model, warnings = Store(home).resolve(name)
    assert (model.version, model.recipe.name, warnings) == (version, recipe, [])


@pytest.mark.parametrize("deleted", ["models/solitons/3", "models/solitons", "models"])
def test_numbers_that_were_only_seen_are_not_used_again(home, deleted):
    as_first_released(home, "solitons", [2, 3])
    Store(home).get("solitons")
    shutil.rmtree(home / deleted)
    assert add(home, "solitons") == 4


def test_a_deleted_name_starts_afresh_under_a_new_number(home):
    assert add(home, "ours") == 1
    shutil.rmtree(home / "models" / "ours")
    assert add(home, "ours") == Store(home).get("ours").version == 2


def test_the_successor_of_a_deleted_first_version_waits(home):
    add(home, "ours")
    shutil.rmtree(home / "models" / "ours" / "1")
    assert add(home, "ours") == 2
    with pytest.raises(DamagedArtifactError, match="models use ours:2"):
        Store(home).get("ours")


def test_trainings_that_end_together_get_different_numbers(home):
    with ThreadPoolExecutor(4) as threads:
        assert sorted(threads.map(add, [home] * 4, ["ours"] * 4)) == [1, 2, 3, 4]
    assert Store(home).in_use("ours") == 1


def test_a_home_whose_register_cannot_be_written_still_answers(home):
    as_first_released(home, "ours", [1])
    (home / "version-numbers").write_text("in the way")
    assert Store(home).resolve("ours").warnings == []


def test_nothing_is_written_in_a_private_folder(home, monkeypatch):
    """On Windows the mode 0o700 gives a folder permissions that its files keep when they move."""
    modes, mkdir = set(), os.mkdir
    monkeypatch.setattr(os, "mkdir", lambda path, mode=0o777: mkdir(path, mode) or modes.add(mode))
    Store(home).use(f"ours:{add(home, 'ours')}")
    save_npz(home / "shots.npz", [], 0)
    assert modes == {0o777}
