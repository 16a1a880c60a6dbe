import json
import shutil

import numpy as np
import pytest

from gaborscope import load_model
from gaborscope.errors import DamagedArtifactError, InvalidInputError, NotFoundError
from gaborscope.features.recipe import RECIPES, load_recipe
from gaborscope.model.artifact import read_artifact
from gaborscope.model.store import BUNDLED
from gaborscope.samples import SAMPLES


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(BUNDLED / "paper" / "1", tmp_path / "paper" / "1")


@pytest.mark.parametrize("kind", ["longitudinal", "partial", "vortex", "canted"])
def test_the_bundled_model_classifies_its_samples(kind):
    assert load_model().predict(SAMPLES / f"{kind}.npy").label == kind


@pytest.mark.parametrize("name", ["solitons", "paper"])
def test_a_bundled_model_has_todays_recipe_and_says_that_it_is_simulated(name):
    model = load_model(name)
    assert model.recipe == RECIPES[name]
    assert model.card.simulated


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda fields: fields.update(format=99), "format 99"),
        (lambda fields: fields["features"].reverse(), "trained on the features"),
        (lambda fields: fields["recipe"]["kept"].append("colour"), "no feature named colour"),
        (lambda fields: fields["classes"][0].update(intercept=3.0), "reference scores"),
        (lambda fields: fields["classes"][0]["terms"][0].update(columns=[99]), "does not have"),
        (lambda fields: fields["classes"][2]["terms"][0].update(cuts=[10**12]), "refused"),
        (lambda fields: fields["classes"][2]["terms"][0].update(cuts=[3, 3]), "refused"),
    ],
)
def test_an_altered_manifest_is_refused_with_the_reason(folder, change, reason):
    fields = json.loads((folder / "model.json").read_text())
    change(fields)
    (folder / "model.json").write_text(json.dumps(fields))
    with pytest.raises(DamagedArtifactError, match=reason):
        read_artifact(folder)


@pytest.mark.parametrize("file", ["model.json", "tables.npz"])
def test_a_cut_off_file_is_refused(folder, file):
    (folder / file).write_bytes((folder / file).read_bytes()[:2000])
    with pytest.raises(DamagedArtifactError, match="paper:1"):
        read_artifact(folder)


def test_a_pickle_in_the_tables_is_never_run(folder, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    np.savez(folder / "tables.npz", scores=np.array([Trap()]))
    with pytest.raises(DamagedArtifactError):
        read_artifact(folder)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("reference", ["nothing", "paper:2", "../bundled/paper", "paper:0", ""])
def test_an_unknown_model_is_refused_with_those_that_exist(reference):
    with pytest.raises(NotFoundError, match=r"paper:1, .*solitons:1"):
        load_model(reference)


def test_a_recipe_is_read_from_toml(tmp_path):
    path = tmp_path / "quick.toml"
    path.write_text('search = "two_step"\nkept = ["GF", "width"]')
    recipe = load_recipe(str(path))
    assert (recipe.name, recipe.search, recipe.kept[-2:]) == (
        "quick",
        "two_step",
        ("dip_y", "width"),
    )
    path.write_text('kept = ["GF"]\nserch = "full"')
    with pytest.raises(InvalidInputError, match="serch"):
        load_recipe(str(path))
