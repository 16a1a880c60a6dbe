"""The networks' columns of Table 1, on the same crops and folds as the EBMs."""

from collections.abc import Iterator

import numpy as np
from joblib import Parallel, delayed

from gaborscope.arrays import Array, Floats, Plane
from gaborscope_training.evaluation import scored
from gaborscope_training.folds import Fold, cross_validation
from gaborscope_training.progress import tracked
from gaborscope_training.reproduction.networks import METHODS, SHAPE, Classifier, pooled
from gaborscope_training.reproduction.published import CLASSES
from gaborscope_training.reproduction.table_one import Result
from gaborscope_training.scoring import aligned
from gaborscope_training.table import FeatureTable


def pooled_crops(table: FeatureTable) -> Plane:
    crops = np.zeros((len(table), *SHAPE), np.float32)
    for row in tracked(np.argsort(table.positions), "Cropping for the networks", len(table)):
        if crop := table.reading(row).crop:
            crops[row] = pooled(crop.pixels)
    return crops


def measured_only(table: FeatureTable, fold: Fold) -> Fold:
    fitted, held_out = (rows[table.is_measured[rows]] for rows in (fold.fitted, fold.held_out))
    return Fold(fitted, held_out, fold.repeat)


def network_results(
    table: FeatureTable, crops: Plane, flipped: bool, folds: int, repeats: int, seed: int
) -> Iterator[Result]:
    plan = cross_validation(table, folds, repeats, seed)
    plan = plan._replace(folds=[measured_only(table, fold) for fold in plan.folds])
    for method in METHODS:
        fits = (delayed(_answers)(method, crops, table.labels, fold, seed) for fold in plan.folds)
        answers = Parallel(return_as="generator", max_nbytes=None)(fits)
        doing = f"{method}, {'with' if flipped else 'without'} flips"
        probabilities = np.zeros((repeats, len(table), len(CLASSES)))
        for fold, answer in zip(plan.folds, tracked(answers, doing, len(plan.folds)), strict=True):
            probabilities[fold.repeat, fold.held_out] = answer
        yield Result(method, flipped, scored(plan.method, table, CLASSES, probabilities))


def _answers(method: str, crops: Plane, labels: Array, fold: Fold, seed: int) -> Floats:
    names, truth = np.unique(labels[fold.fitted], return_inverse=True)
    classifier = Classifier(method, crops[fold.fitted], truth, seed)
    return aligned(classifier.probabilities(crops[fold.held_out]), names.tolist(), CLASSES)
