"""How well a recipe or a model does on images that it was not trained on."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from gaborscope.arrays import Array, Floats, Plane
from gaborscope.errors import InvalidInputError
from gaborscope.model.card import Scores
from gaborscope.model.model import Model
from gaborscope_training.candidates import NOTHING
from gaborscope_training.datasets.samples import LeftOut
from gaborscope_training.fold_models import (
    Fitted,
    NoClass,
    Start,
    answers,
    base_detector,
    fit_models,
    lender_for,
)
from gaborscope_training.folds import Fold, Plan, cross_validation, hold_out
from gaborscope_training.identity.seen import LoggedShots, seen_by
from gaborscope_training.scoring import CalibrationBin, Predictions
from gaborscope_training.table import FeatureTable, counted, why_left_out


class Mistake(NamedTuple):
    """`probability` is that of `predicted`. `image` is what the features were measured on."""

    name: str
    label: str
    predicted: str
    probability: float
    image: Plane


@dataclass(frozen=True)
class Evaluation:
    """The predictions for each row of the table. `method` says how those were held out.

    `refused` says by position and number why a label got no class, where its measurement does not.
    `untrained` are scored, but did not train the classes.
    """

    method: str
    table: FeatureTable
    predictions: Predictions
    refused: Mapping[tuple[int, int], NoClass] = field(default_factory=dict)
    untrained: tuple[LeftOut, ...] = ()

    @property
    def simulated(self) -> bool:
        return self.table.data.simulated

    @property
    def left_out(self) -> tuple[LeftOut, ...]:
        """The images that the scores do not cover."""
        return self.table.left_out

    @cached_property
    def unanswered(self) -> tuple[LeftOut, ...]:
        """The labels that got no class, in at least one repeat, and so count as wrong."""
        table, named = self.table, []
        rows = np.flatnonzero(~self.predictions.is_classified.all(axis=0))
        for row in sorted(rows.tolist(), key=table.positions.__getitem__):
            why = self.refused.get((table.positions[row], table.numbers[row]))
            status, message, *_ = why or table.measurement(row)
            named.append(LeftOut(table.name(row), status.value, message))
        return tuple(named)

    @property
    def count(self) -> int:
        return len(self.table)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.predictions.classes

    @cached_property
    def scores(self) -> Scores:
        return self.predictions.scores(self.method)

    @cached_property
    def spread(self) -> Scores:
        """The standard deviation of each of `scores`. Its `method` says over what."""
        return self.predictions.spread()

    @property
    def confusion(self) -> Floats:
        """True `classes` in rows and answers in columns, averaged over the repeats."""
        return self.predictions.confusion()

    @property
    def calibration(self) -> list[CalibrationBin]:
        return self.predictions.calibration()

    def without(self, unwanted: Array, reason: str, message: str) -> Self:
        """Leave out the rows of a mask."""
        truth, probabilities = self.predictions.truth, self.predictions.probabilities
        predictions = Predictions(self.classes, truth[~unwanted], probabilities[:, ~unwanted])
        table = self.table.without(unwanted, reason, message)
        return replace(self, table=table, predictions=predictions)

    def mistakes(self, most: int = 12) -> list[Mistake]:
        """Return the most confident wrong answers first. Their images are loaded again."""
        probabilities = self.predictions.probabilities.mean(axis=0)
        is_wrong = probabilities.argmax(axis=1) != self.predictions.truth
        wrong = np.flatnonzero(is_wrong & probabilities.any(axis=1))
        worst = wrong[np.argsort(-probabilities[wrong].max(axis=1), kind="stable")[:most]]
        in_file_order = sorted(worst, key=lambda row: self.table.positions[row])
        mistakes = {row: self._mistake(row, probabilities[row]) for row in in_file_order}
        return [mistakes[row] for row in worst]

    def _mistake(self, row: int, probabilities: Floats) -> Mistake:
        table, predicted = self.table, self.classes[probabilities.argmax()]
        image = table.reading(row).image
        assert image is not None  # a shot that failed gets no answer
        label, probability = str(table.labels[row]), float(probabilities.max())
        return Mistake(table.name(row), label, predicted, probability, image)


def evaluate_recipe(
    table: FeatureTable, folds: int = 6, repeats: int = 5, seed: int = 0, part: str | None = None
) -> Evaluation:
    """Score the named part of a split, by default its last. Without one, cross-validate.

    The part `train` is cross-validated within itself.
    """
    if lender := lender_for(table):
        table = table.keeping(lender.feature_names)
    part = chosen_part(table, part)
    if part in ("val", "test"):
        plan = hold_out(table, part)
    else:
        table = table.only(lambda sample: sample.part == part) if part else table
        plan = cross_validation(table, folds, repeats, seed)
        plan = plan._replace(method=plan.method + (" of the train part" if part else ""))
    subsets = [fold.fitted for fold in plan.folds]
    start = Start(base_detector(table.recipe), lender)
    models = fit_models(table, subsets, [start] * len(subsets), seed)
    return replace(evaluation_of(table, plan, models), untrained=(*table.tiny_classes(),))


def evaluate_model(
    table: FeatureTable, model: Model, part: str | None = None, logged: LoggedShots = tuple
) -> Evaluation:
    """Score a stored model on the rows that it was not trained on.

    `table` was measured with its recipe and its detector.
    """
    reference = f"{model.name}:{model.version}"
    if part := chosen_part(table, part):
        table = table.only(lambda sample: sample.part == part)
    was_measured = table.is_measured.any()
    for samples, reason, message in seen_by(model, table.data, table.identities, logged):
        table = table.without(samples[table.positions], reason, message)
    sizes = Counter(table.labels.tolist())
    # The shots that its training could not use are no fair sample on their own.
    if not sizes or (was_measured and len(table.failed) == len(table)):
        raise InvalidInputError(f"No image is left to score {reference} on. {why_left_out(table)}")
    if not set(sizes) & {*model.tables.names, NOTHING if model.detector else ""}:
        raise InvalidInputError(
            f"{reference} knows the classes {', '.join(model.tables.names)}, but the labels are "
            f"{counted(sizes)}. Use the same names."
        )
    method = f"{reference} on {f'the {part} part' if part else 'images new to it'}"
    rows = np.arange(len(table))
    return evaluation_of(table, Plan(method, [Fold(rows[:0], rows)]), [Fitted.of(model)])


def evaluation_of(table: FeatureTable, plan: Plan, models: Sequence[Fitted]) -> Evaluation:
    """Score each fold's model on the rows held out from it."""
    rows = np.unique(np.concatenate([fold.held_out for fold in plan.folds]))
    answered = {name for model in models for name in model.tables.names}
    classes = tuple(sorted({*answered, *table.labels[rows].tolist()}))
    probabilities = np.zeros((plan.folds[-1].repeat + 1, len(table), len(classes)))
    refused: dict[tuple[int, int], NoClass] = {}
    for (_, held_out, repeat), model in zip(plan.folds, models, strict=True):
        probabilities[repeat, held_out], own = answers(table, held_out, model, classes)
        refused |= {(table.positions[row], table.numbers[row]): why for row, why in own.items()}
    evaluation = scored(plan.method, table.rows(rows), classes, probabilities[:, rows])
    return replace(evaluation, refused=refused)


def scored(
    method: str, table: FeatureTable, classes: tuple[str, ...], probabilities: Floats
) -> Evaluation:
    """`probabilities` is (repeats, rows, classes). The classes are sorted, and hold every label."""
    truth = np.searchsorted(classes, table.labels)
    return Evaluation(method, table, Predictions(classes, truth, probabilities))


def chosen_part(table: FeatureTable, part: str | None = None) -> str:
    """Return `part` if the data have it, else test or val, or nothing where there is neither."""
    parts = set(table.parts.tolist())
    present = [name for name in ("test", "val", "train") if name in parts]
    if part is None:
        return next((name for name in present if name != "train"), "")
    if part not in present:
        has = f"Its parts are {', '.join(present)}." if present else "It has no split."
        raise InvalidInputError(f"{table.data.description} has no {part} part. {has}")
    return part
