"""A labelled shot that gets no class counts as wrong."""

import json

import numpy as np
import pytest

from gaborscope import load_model
from gaborscope.features.recipe import RECIPES
from gaborscope.model.model import Model
from gaborscope_training.comparison import compare
from gaborscope_training.datasets.opening import open_data
from gaborscope_training.datasets.samples import DataSet, Sample
from gaborscope_training.evaluation import evaluate_model
from gaborscope_training.simulation.scene import Scene
from gaborscope_training.table import labelled_table
from gaborscope_training.training import train


def empty_clouds(count):
    return np.array([Scene.draw([], seed).crop() for seed in range(count)])


def test_a_stored_model_is_wrong_about_the_shots_that_it_misses(gaborscope, save_npz, shots):
    images = np.concatenate([shots[0][:7], empty_clouds(10)])
    path = save_npz(images=images, labels=["longitudinal"] * 17)
    scores = json.loads(gaborscope("evaluate", path, "--model", "solitons", "--json").stdout)
    assert scores["accuracy"] == scores["classes"]["longitudinal"]["recall"] == 7 / 17
    assert (scores["count"], scores["classified_accuracy"], scores["left_out"]) == (17, 1, [])
    assert [image["reason"] for image in scores["unanswered"]] == ["no_excitation"] * 10
    path = save_npz(images=images[7:], labels=["longitudinal"] * 10)
    ran = gaborscope("evaluate", path, "--model", "solitons")
    assert "Accuracy           0.0%" in ran.stdout
    assert "Counted as wrong 10 " in ran.stderr
    assert ran.stderr.count("shots.npz[") == 5


@pytest.mark.parametrize(("split", "count"), [([""] * 76, 76), (["train", "test"] * 38, 38)])
def test_the_card_and_the_comparison_count_missed_shots(save_npz, shots, split, count):
    images, labels = np.concatenate([shots[0], empty_clouds(4)]), [*shots[1], *["partial"] * 4]
    path = save_npz(images=images, labels=labels, split=split)
    artifact, evaluation = train(open_data(path), RECIPES["solitons"], folds=2)
    scores, missed = artifact.card.scores, round(count * 4 / 76)
    assert sum(one.count for one in scores.classes.values()) == count
    assert scores.unanswered_share * count == pytest.approx(missed)
    assert scores.accuracy == pytest.approx(scores.classified_accuracy * 72 / 76)
    (compared,) = compare(evaluation, load_model("solitons")).results
    assert compared.new_right.mean() == pytest.approx(scores.accuracy)
    assert (len(compared.old_right), compared.old_unanswered) == (count, missed)


def test_unfamiliar_is_judged_as_the_service_judges_it():
    random = np.random.default_rng(0)
    stripes = [2 + np.sin(np.arange(24)) + 0.1 * random.random((24, 24)) for _ in range(40)]
    images = [image.T if index % 2 else image for index, image in enumerate(stripes)]
    images += [random.random((24, 24)) ** 8 for _ in range(4)]
    samples = [
        Sample(str(i), lambda image=image: image, "ab"[i % 2], part=("train", "test")[i >= 30])
        for i, image in enumerate(images)
    ]
    artifact, evaluation = train(DataSet("", samples), RECIPES["bank"])
    model = Model("lab", 1, artifact)
    refused = {s.name for s in samples[30:] if model.predict(s.load()).status == "unfamiliar"}
    stored = evaluate_model(labelled_table(DataSet("", samples), model.recipe), model)
    assert len(refused) == 4
    for one in (evaluation, stored):
        assert {image.name for image in one.unanswered} == refused
        assert one.scores.accuracy == 10 / 14


def test_a_class_too_small_to_learn_counts_as_wrong(save_npz, shots):
    path = save_npz(images=shots[0][:59], labels=shots[1][:59])
    card = train(open_data(path), RECIPES["solitons"], folds=2).artifact.card
    assert (card.scores.classes["vortex"].count, card.scores.classes["vortex"].recall) == (3, 0)
    assert card.unlearned == ["vortex"]


def test_a_card_of_the_first_release_says_what_it_left_out():
    scores = load_model("solitons:1").card.scores
    assert scores.classified_accuracy == scores.accuracy
    assert scores.method.endswith("leaving out the images that got no class")
