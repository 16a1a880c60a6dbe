import json

import numpy as np
import pytest
from sklearn import metrics

from gaborscope.errors import InvalidInputError
from gaborscope.features.recipe import RECIPES
from gaborscope_training.datasets.opening import open_data
from gaborscope_training.evaluation import evaluate_recipe, scored
from gaborscope_training.folds import cross_validation, hold_out
from gaborscope_training.scoring import Predictions
from gaborscope_training.table import labelled_table


def table_of(path):
    return labelled_table(open_data(path), RECIPES["solitons"])


def calibrated(count):
    random = np.random.default_rng(0)
    probabilities = random.dirichlet([1, 0.5, 0.2], count)
    return random.multinomial(1, probabilities).argmax(axis=1), probabilities


def test_the_scores_are_those_of_scikit_learn():
    truth, probabilities = calibrated(300)
    answers = probabilities.argmax(axis=1)
    predictions = Predictions(("a", "b", "c"), truth, probabilities[np.newaxis])
    scores = predictions.scores("")
    precision, recall, _, count = metrics.precision_recall_fscore_support(truth, answers)
    assert scores.accuracy == pytest.approx(metrics.accuracy_score(truth, answers))
    assert scores.balanced_accuracy == pytest.approx(recall.mean())
    assert scores.auc == pytest.approx(
        metrics.roc_auc_score(truth, probabilities, multi_class="ovr")
    )
    assert scores.majority_baseline == count.max() / 300
    assert [c.precision for c in scores.classes.values()] == pytest.approx(precision)
    assert [c.recall for c in scores.classes.values()] == pytest.approx(recall)
    assert np.array_equal(predictions.confusion(), metrics.confusion_matrix(truth, answers))
    binomial = np.sqrt(scores.accuracy * (1 - scores.accuracy) / 300)
    assert predictions.spread().accuracy == pytest.approx(binomial, rel=0.25)


def test_the_calibration_error_tells_honest_probabilities_from_overconfident_ones():
    truth, honest = calibrated(20_000)
    errors = [
        Predictions(("a", "b", "c"), truth, table[np.newaxis]).scores("").calibration_error
        for table in (honest, honest**3 / (honest**3).sum(axis=1, keepdims=True))
    ]
    assert errors[0] < 0.015
    assert errors[1] > 0.1


def test_the_spread_of_repeats_is_their_standard_deviation():
    right, wrong = [[1.0, 0], [0, 1]], [[1.0, 0], [1, 0]]
    predictions = Predictions(("a", "b"), np.arange(2), np.array([right, wrong]))
    assert predictions.scores("").accuracy == 0.75
    assert predictions.spread().accuracy == pytest.approx(np.std([1, 0.5], ddof=1))


def test_each_repeat_holds_out_every_image_once_and_keeps_groups_whole(save_npz):
    table = table_of(save_npz(group=np.arange(72) % 12))
    groups = np.array([sample.group for sample in table.samples])
    folds = cross_validation(table, 3, 2, seed=0).folds
    for repeat in (0, 1):
        held_out = np.concatenate([fold.held_out for fold in folds if fold.repeat == repeat])
        assert sorted(held_out) == list(range(72))
    assert all(not {*groups[fold.fitted]} & {*groups[fold.held_out]} for fold in folds)


def test_one_group_cannot_be_cross_validated(save_npz):
    with pytest.raises(InvalidInputError, match="one group"):
        evaluate_recipe(table_of(save_npz(group=["may"] * 72)))


def test_no_model_is_fitted_on_the_test_part(save_npz):
    table = table_of(save_npz(split=["train", "train", "val", "test"] * 18))
    fitted = {
        part: {*table.parts[hold_out(table, part).folds[0].fitted]} for part in ("val", "test")
    }
    assert fitted == {"val": {"train"}, "test": {"train", "val"}}
    assert {*evaluate_recipe(table, 2, 1, part="train").table.parts} == {"train"}


def test_shuffled_labels_score_no_better_than_chance(save_npz):
    labels = np.random.default_rng(0).permutation(["a", "b"] * 36)
    assert evaluate_recipe(table_of(save_npz(labels=labels)), 2, 1).scores.accuracy < 0.7


def test_the_most_confident_mistake_comes_first(save_npz):
    table = table_of(save_npz())
    classes = tuple(table.class_sizes)
    probabilities = (table.labels[:, np.newaxis] == classes) * 1.0
    probabilities[[3, 7]] = np.roll(probabilities[[3, 7]], 1, axis=1) * [[0.6], [0.9]]
    mistakes = scored("", table, classes, probabilities[np.newaxis]).mistakes()
    assert [(m.name, m.probability) for m in mistakes] == [
        (table.samples[7].name, 0.9),
        (table.samples[3].name, 0.6),
    ]
    assert mistakes[0].image.shape == (132, 164)


def test_evaluate_prints_json_alone_on_standard_output(gaborscope, save_npz):
    path = save_npz(simulated=True)
    printed = json.loads(
        gaborscope("evaluate", path, "--folds", 2, "--repeats", 2, "--json").stdout
    )
    assert printed["simulated"]
    assert printed["accuracy"] > printed["majority_baseline"] + 0.15
    assert printed["classes"]["vortex"].keys() == {"precision", "recall", "count"}
    assert np.sum(printed["confusion"], axis=1).tolist() == [32, 24, 16]


def test_a_stored_model_is_scored_on_the_part_asked_for(gaborscope, save_npz):
    path = save_npz(split=["train", "val", "val", "test"] * 18, simulated=True)
    printed = gaborscope("evaluate", path, "--model", "solitons:1", "--part", "val").stdout
    assert "36 images (SIMULATED)" in printed
    assert "solitons:1 on the val part" in printed


def test_a_model_is_not_scored_on_classes_that_it_never_saw(gaborscope, save_npz):
    with pytest.raises(InvalidInputError, match="Use the same names"):
        gaborscope("evaluate", save_npz(labels=[0, 1] * 36), "--model", "solitons")
