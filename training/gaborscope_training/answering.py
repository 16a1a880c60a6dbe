"""What the service would say about labelled shots, with the model of a fold or a stored one."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, Self

import numpy as np

from gaborscope.arrays import Floats, Indices
from gaborscope.features.recipe import Recipe
from gaborscope.features.status import Status, status_of_count
from gaborscope.model.detector import Detector
from gaborscope.model.familiarity import TrainingRanges
from gaborscope.model.model import Model
from gaborscope.model.tables import Tables
from gaborscope_training.detecting import taking
from gaborscope_training.labelling import NOTHING
from gaborscope_training.scoring import aligned
from gaborscope_training.table import FeatureTable

_UNFAMILIAR = "It is far from what the model was trained on."


class Fitted(NamedTuple):
    """All that decides a model's answers, besides its recipe."""

    detector: Detector | None
    tables: Tables
    ranges: TrainingRanges

    @classmethod
    def of(cls, model: Model) -> Self:
        return cls(model.detector, model.tables, TrainingRanges.of(model.artifact))


class NoClass(NamedTuple):
    """Why a label's excitation gets no class. `certainty` is that of there being none."""

    status: Status
    message: str
    certainty: float = 0.0


def answers(
    table: FeatureTable, rows: Indices, model: Fitted, classes: Sequence[str]
) -> tuple[Floats, dict[int, NoClass]]:
    """Return each row's probabilities of `classes`, and by row why some got none.

    Those have zeros, as in a reply, unless `no_excitation` is the answer and one of the classes.
    """
    found = dict(_found(table, rows, model))
    probabilities, refused = np.zeros((len(rows), len(classes))), {}
    classified = {}
    for index, row in enumerate(rows.tolist()):
        if not isinstance(outcome := found[row], NoClass):
            classified[index] = outcome
        elif outcome.certainty and NOTHING in classes:
            probabilities[index, classes.index(NOTHING)] = outcome.certainty
        else:
            refused[row] = outcome
    if classified:
        given = model.tables.probabilities(np.array([*classified.values()]))
        probabilities[[*classified]] = aligned(given, model.tables.names, classes)
    return probabilities, refused


def ranges_of(recipe: Recipe, tables: Tables, fitted: Floats) -> TrainingRanges:
    """Return the ranges that a model would be stored with, if it was fitted on these rows."""
    lowest, highest = fitted.min(axis=0), fitted.max(axis=0)
    # A stored model has only the features that it uses, and an empty range is not judged.
    is_used = np.isin(np.arange(fitted.shape[1]), used_columns(tables))
    return TrainingRanges(recipe, lowest, np.where(is_used, highest, lowest), len(fitted))


def used_columns(tables: Tables) -> list[int]:
    return sorted({column for term in tables.terms for column in term.columns})


def _found(
    table: FeatureTable, rows: Indices, model: Fitted
) -> Iterator[tuple[int, Floats | NoClass]]:
    """Yield the features that the model would classify for each row. An .npz is read forwards."""
    position_of = table.positions.tolist().__getitem__
    for position, same in groupby(sorted(rows.tolist(), key=position_of), position_of):
        features, outcomes = _detected(table, position, model.detector)
        is_familiar = any(map(model.ranges.holds, features))
        for row in same:
            if isinstance(outcome := outcomes[table.numbers[row]], NoClass):
                yield row, outcome
            else:
                yield (
                    row,
                    features[outcome] if is_familiar else NoClass(Status.UNFAMILIAR, _UNFAMILIAR),
                )


def _detected(
    table: FeatureTable, position: int, detector: Detector | None
) -> tuple[Sequence[Floats], Sequence[int | NoClass]]:
    """Return the features of the excitations that are found, and which one answers each label."""
    measurement, sample = table.measurements[position], table.data.samples[position]
    if not (weighed := measurement.weighed) or not detector:
        if measurement.status is Status.OK and sample.label:
            return measurement.rows, [0]
        return (), [NoClass(measurement.status, measurement.message)] * len(sample.labels.each)
    confidences = detector(weighed.rows) if len(weighed.rows) else np.empty(0)
    taken = np.flatnonzero(confidences > 0.5)
    outcomes: list[int | NoClass] = []
    for number, named in enumerate(weighed.named):
        is_owned = weighed.owners == number
        own = np.flatnonzero(is_owned[taken]).tolist()
        if len(own) > 1 and not sample.label:
            outcomes.append(NoClass(Status.SEVERAL, "A phantom is found beside it."))
        elif len(own) != 1:
            certainty = 0.0 if own else 1 - confidences[is_owned].max(initial=0)
            outcomes.append(NoClass(*status_of_count(len(own)), certainty))
        elif sample.marks and taken[own[0]] != named:
            outcomes.append(NoClass(Status.NO_EXCITATION, "It is missed, and a phantom is found."))
        else:
            outcomes.append(own[0])
    if (*taken,) == weighed.measured or all(isinstance(one, NoClass) for one in outcomes):
        return measurement.rows, outcomes
    return table.recipe.read(sample.shot(), taking(taken.tolist())).rows, outcomes
