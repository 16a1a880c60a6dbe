"""`format_1/home` is a GABORSCOPE_HOME as the first release left it. Labs have such folders.

The commands of commit 7e6633c trained `solitons:2` and put it in use, and trained `filters` (recipe
gabor) and `weaves` (recipe bank, in colour). Its service then logged the simulated `images`, listed
them as `shots.json` and gave `answers.json`. Only the reports were removed.

Never write it anew to make these pass. A new format gets a new folder beside it.
"""

import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from gaborscope_cli.main import app
from gaborscope_service.log.labelled import labelled_shots

SAVED = Path(__file__).with_name("format_1")
SHOTS = json.loads((SAVED / "shots.json").read_bytes())
ANSWERS = json.loads((SAVED / "answers.json").read_bytes())


@pytest.fixture(autouse=True)
def saved_home(home):
    shutil.copytree(SAVED / "home", home)


def predict(client, file_name, model):
    image = (SAVED / "images" / file_name).read_bytes()
    return client.post("/predict", params={"model": model}, content=image).json()


def as_far_as(saved, value):
    """Leave out the fields that later releases have added."""
    if isinstance(saved, dict):
        return {key: as_far_as(saved[key], value[key]) for key in saved}
    if isinstance(saved, list):
        return [as_far_as(*pair) for pair in zip(saved, value, strict=True)]
    return value


def test_the_same_images_get_the_same_labels_under_the_same_versions(client):
    for then in ANSWERS:
        now = predict(client, then["file"], then["model"])
        now["labels"] = [excitation["label"] for excitation in now["excitations"]]
        for field in "version", "status", "label", "labels":
            assert now[field] == then[field], then
        assert now["probabilities"] == pytest.approx(then["probabilities"], abs=0.01), then


def test_every_logged_shot_and_label_is_listed_as_it_was(client):
    new = predict(client, "partial.npz", "solitons")
    newest, *listed = client.get("/shots").json()["shots"]
    assert newest["id"] == new["id"]
    for then, now in zip(SHOTS, listed, strict=True):
        fields = {key: value for key, value in then.items() if key != "image"}
        assert as_far_as(fields, now) == fields
        assert client.get(f"/shots/{then['id']}").json() == now
    for status in "no_atoms", "no_excitation", "several":
        assert len(client.get(f"/shots?status={status}").json()["shots"]) == 1
    assert client.get("/drift?model=weaves").json()["shots"] == 12


def test_every_logged_image_and_picture_opens(client):
    for shot in SHOTS:
        page = client.get(f"/view/shots/{shot['id']}")
        assert page.status_code == 200 and "it differs" not in page.text, shot
        if shot["has_image"]:
            image = np.load(io.BytesIO(client.get(f"/shots/{shot['id']}/image").content))
            assert list(image.shape) == shot["image"]["shape"]
            assert image.sum(dtype=float) == pytest.approx(shot["image"]["sum"], abs=0.01)
            assert client.get(f"/view/shots/{shot['id']}/thumbnail").content[1:4] == b"PNG"


def test_the_labels_still_train(home, store, tmp_path):
    labels = [(shot.label, shot.image.shape) for shot in labelled_shots(home, "solitons")]
    assert labels == [(label, (132, 164)) for label in ("longitudinal", "partial", "longitudinal")]
    # Choosing among all the bank's features would take several seconds.
    recipe, kept = tmp_path / "few.toml", store.get("weaves").feature_names[:2]
    recipe.write_text(f'kind = "bank"\nsize = [32, 32]\nkept = {json.dumps(kept)}')
    options = "--name", "weaves", "--recipe", str(recipe), "--jobs", "1"
    result = CliRunner().invoke(app, ["train", "--corrections", *options])
    assert result.exit_code == 0, result.output
    trained = store.get("weaves:2")
    assert trained.card.classes == {"spots": 5, "stripes": 5} and trained.recipe.colour
