"""How well a recipe or a model does on images that it was not trained on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Array, Floats, Plane
from gaborscope.errors import InvalidInputError
from gaborscope.features.status import Status
from gaborscope.model.card import Scores
from gaborscope.model.familiarity import TrainingRanges
from gaborscope.model.model import Model
from gaborscope.model.tables import Tables
from gaborscope_training.answering import answers, ranges_of
from gaborscope_training.datasets.samples import LeftOut
from gaborscope_training.folds import Plan, cross_validation, fit_each, hold_out
from gaborscope_training.identity.seen import LoggedShots, seen_by
from gaborscope_training.scoring import CalibrationBin, Predictions, aligned
from gaborscope_training.table import FeatureTable, counted, trainable, why_left_out


class Mistake(NamedTuple):
    """`probability` is that of `predicted`. `image` is what the features were measured on."""

    name: str
    label: str
    predicted: str
    probability: float
    image: Plane


@dataclass(frozen=True)
class Evaluation:
    """The predictions for each of `table.scored`. `method` says how those were held out."""

    method: str
    table: FeatureTable
    predictions: Predictions

    @property
    def simulated(self) -> bool:
        return self.table.data.simulated

    @property
    def left_out(self) -> tuple[LeftOut, ...]:
        """The images that the scores do not cover."""
        counted_wrong = set(self.table.failed.values())
        return tuple(image for image in self.table.left_out if image not in counted_wrong)

    @property
    def unanswered(self) -> tuple[LeftOut, ...]:
        """The images that got no class, in at least one repeat, and so count as wrong."""
        rows = np.flatnonzero(~self.predictions.is_classified[:, : len(self.table)].all(axis=0))
        message = "It is far from what the model was trained on."
        unfamiliar = (
            LeftOut(self.table.samples[row].name, Status.UNFAMILIAR.value, message) for row in rows
        )
        return (*self.table.failed.values(), *unfamiliar)

    @property
    def count(self) -> int:
        return len(self.table.scored)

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

    def without(self, positions: Array, reason: str, message: str) -> "Evaluation":
        """Leave out the samples at these positions in the data set."""
        scored_rows = ~np.isin(self.table.positions, positions)
        table = self.table.rows(scored_rows).noting(positions, reason, message)
        probabilities = self.predictions.probabilities[:, np.flatnonzero(scored_rows)]
        return scored(self.method, table, self.classes, probabilities)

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
        sample = self.table.samples[row]
        image = self.table.image(row)
        predicted = self.classes[probabilities.argmax()]
        return Mistake(sample.name, sample.label, predicted, float(probabilities.max()), image)


def evaluate_recipe(
    table: FeatureTable, folds: int = 6, repeats: int = 5, seed: int = 0, part: str | None = None
) -> Evaluation:
    """Score the named part of a split, by default its last. Without one, cross-validate.

    The part `train` is cross-validated within itself.
    """
    table = trainable(table)
    part = chosen_part(table, part)
    if part in ("val", "test"):
        plan = hold_out(table, part)
    else:
        table = table.only(lambda sample: sample.part == part) if part else table
        plan = cross_validation(table, folds, repeats, seed)
        plan = plan._replace(method=plan.method + (" of the train part" if part else ""))
    return evaluation_of(table, plan, fit_each(table, [fold.fitted for fold in plan.folds], seed))


def evaluate_model(
    table: FeatureTable, model: Model, part: str | None = None, logged: LoggedShots = tuple
) -> Evaluation:
    """Score a stored model on the rows that it was not trained on. `table` has its recipe."""
    reference = f"{model.name}:{model.version}"
    if part := chosen_part(table, part):
        table = table.only(lambda sample: sample.part == part)
    measured = len(table)
    for samples, reason, message in seen_by(model, table.data, table.identities, logged):
        table = table.unscored(np.flatnonzero(samples), reason, message)
    sizes = Counter(table.scored_labels.tolist())
    # The shots that its training could not use are no fair sample on their own.
    if not sizes or (measured and not len(table)):
        raise InvalidInputError(f"No image is left to score {reference} on. {why_left_out(table)}")
    if not set(sizes) & set(model.tables.names):
        raise InvalidInputError(
            f"{reference} knows the classes {', '.join(model.tables.names)}, but the labels are "
            f"{counted(sizes)}. Use the same names."
        )
    classes = tuple(sorted({*sizes, *model.tables.names}))
    probabilities = answers(model.tables, TrainingRanges.of(model.artifact), table.values, classes)
    method = f"{reference} on {f'the {part} part' if part else 'images new to it'}"
    return scored(method, table, classes, probabilities[np.newaxis])


def evaluation_of(table: FeatureTable, plan: Plan, models: Sequence[Tables]) -> Evaluation:
    """Score each fold's model on the rows held out from it."""
    classes = tuple(table.class_sizes)
    probabilities = np.zeros((plan.folds[-1].repeat + 1, len(table), len(classes)))
    for (fitted, held_out, repeat), tables in zip(plan.folds, models, strict=True):
        ranges = ranges_of(table.recipe, tables, table.values[fitted])
        probabilities[repeat, held_out] = answers(tables, ranges, table.values[held_out], classes)
    rows = np.unique(np.concatenate([fold.held_out for fold in plan.folds]))
    table = table.rows(rows).only(lambda sample: not plan.part or sample.part == plan.part)
    return scored(plan.method, table, classes, probabilities[:, rows])


def scored(
    method: str, table: FeatureTable, classes: tuple[str, ...], probabilities: Floats
) -> Evaluation:
    """`probabilities` is (repeats, rows, classes). The table's failed shots get no class."""
    every = tuple(sorted({*classes, *table.scored_labels.tolist()}))
    padded = np.pad(probabilities, [(0, 0), (0, len(table.failed)), (0, 0)])
    answered = np.array([aligned(repeat, classes, every) for repeat in padded])
    truth = np.searchsorted(every, table.scored_labels)
    return Evaluation(method, table, Predictions(every, truth, answered))


def chosen_part(table: FeatureTable, part: str | None = None) -> str:
    """Return `part` if the data have it, else test or val, or nothing where there is neither."""
    parts = {table.data.samples[position].part for position in table.scored}
    present = [name for name in ("test", "val", "train") if name in parts]
    if part is None:
        return next((name for name in present if name != "train"), "")
    if part not in present:
        has = f"Its parts are {', '.join(present)}." if present else "It has no split."
        raise InvalidInputError(f"{table.data.description} has no {part} part. {has}")
    return part
