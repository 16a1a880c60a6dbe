import io
from functools import partial

import numpy as np
import pytest

from gaborscope import load_model
from gaborscope.errors import InvalidInputError
from gaborscope.features.recipe import RECIPES
from gaborscope.features.status import Status
from gaborscope.model.store import Store
from gaborscope.settings import Settings
from gaborscope_training.comparison import Comparison
from gaborscope_training.datasets.samples import DataSet, Sample
from gaborscope_training.measuring import Measurement
from gaborscope_training.table import FeatureTable
from gaborscope_training.training import overruled


def table_with_corrections(threshold):
    """2,000 rows change class where feature 0 passes 0.7, and 200 corrections at `threshold`."""
    values, rows = np.random.default_rng(0).random((2200, 4)), np.arange(2200)
    high = values[:, 0] > np.where(rows < 2000, 0.7, threshold)
    load = partial(np.zeros, (20, 20))
    samples = [Sample("", load, str(high[row]), corrected=row >= 2000) for row in rows]
    measured = {row: Measurement(Status.OK, "", (values[row],), row, {}) for row in rows}
    recipe = RECIPES["paper"].keeping(RECIPES["paper"].kept[:4])
    return FeatureTable(DataSet("", samples), recipe, rows, 0 * rows, measured)


def test_corrections_overrule_the_shots_between_the_two_thresholds():
    table = table_with_corrections(0.5)
    lost = table.values[overruled(table, np.arange(2200), seed=0), 0]
    assert len(lost) > 300
    assert 0.47 < lost.min() < lost.max() <= 0.7


def test_corrections_that_agree_overrule_next_to_nothing():
    assert len(overruled(table_with_corrections(0.7), np.arange(2200), seed=0)) < 20


@pytest.mark.parametrize(
    ("gained", "lost", "verdict"),
    [(12, 1, "better"), (1, 12, "worse"), (4, 1, "no clear difference")],
)
def test_a_small_gain_is_not_called_better(gained, lost, verdict):
    new_right = np.array([True] * gained + [False] * lost)
    assert Comparison("shots", ~new_right, new_right).verdict == verdict


def test_corrected_shots_train_a_version_that_waits_to_be_used(
    client, gaborscope, shots, no_report
):
    for image, label in zip(*shots, strict=True):
        file = io.BytesIO()
        np.save(file, image)
        reply = client.post("/predict?model=paper", content=file.getvalue()).json()
        client.put(f"/shots/{reply['id']}/label", json={"label": label}).raise_for_status()
    bundled = load_model("paper").version
    printed = gaborscope("train", "--name", "paper", "--corrections", "--simulated", 30).stdout
    assert f"corrected shots: paper:{bundled}" in printed
    assert "gaborscope models use paper:2" in printed
    assert load_model("paper").version == bundled
    new = load_model("paper:2")
    assert new.recipe == RECIPES["paper"]
    assert new.card.trained_on == "72 corrected shots and simulated shots"
    assert new.card.simulated


def test_versions_with_different_recipes_are_compared(gaborscope, save_npz, no_report):
    path = save_npz(split=["train", "test"] * 36)
    printed = gaborscope("train", path, "--name", "a", "--base", "solitons", "--recipe", "gabor")
    old = gaborscope("evaluate", path, "--model", "solitons").stdout
    accuracy = old.split("Accuracy")[1].split()[0]
    assert f"36 shots: solitons:{load_model().version} {accuracy}, a:1" in printed.stdout
    assert "a:1 can never answer canted" in printed.stdout


def test_a_class_with_too_few_corrections_can_still_be_given_and_comes_back(
    client, gaborscope, shots, no_report
):
    def correct(rows):
        for row in rows:
            np.save(file := io.BytesIO(), shots[0][row])
            reply = client.post("/predict?model=paper", content=file.getvalue()).json()
            client.put(
                f"/shots/{reply['id']}/label", json={"label": shots[1][row]}
            ).raise_for_status()

    correct([*range(8), *range(32, 40), 56, 57])
    printed = gaborscope("train", "--name", "paper", "--corrections").stdout
    assert "Too few images to learn vortex" in printed
    store = Store(Settings().home)
    store.use("paper:2")
    assert (
        "vortex"
        not in client.post("/predict?model=paper", json=shots[0][0].tolist()).json()[
            "probabilities"
        ]
    )
    correct(range(58, 62))
    gaborscope("train", "--name", "paper", "--corrections")
    assert "vortex" in store.get("paper:3").tables.names


def test_an_empty_log_is_explained(gaborscope):
    with pytest.raises(InvalidInputError, match="no corrected shots of solitons"):
        gaborscope("train", "--name", "solitons", "--corrections")
