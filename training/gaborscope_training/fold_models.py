"""Fitting a model on some rows of a table, and what the service would answer for others."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, Self

import numpy as np

from gaborscope.arrays import Array, Floats, Indices
from gaborscope.errors import InvalidInputError
from gaborscope.features.recipe import Recipe
from gaborscope.features.status import Status, status_of_count
from gaborscope.model.detector import Detector
from gaborscope.model.familiarity import TrainingRanges
from gaborscope.model.model import Model
from gaborscope.model.store import bundled_model
from gaborscope.model.tables import Tables
from gaborscope_training.candidates import NOTHING, taking
from gaborscope_training.detector import Labelled, needs_teaching, taught
from gaborscope_training.fitting import WIDEST_UNSELECTED
from gaborscope_training.folds import fit_each
from gaborscope_training.scoring import aligned
from gaborscope_training.table import SMALLEST_CLASS, FeatureTable, counted, why_left_out


class Start(NamedTuple):
    """The detector that is taught, and the model whose classes are kept if none can be learned.

    `known` has the positions of the shots that the detector has been taught already.
    """

    detector: Detector | None
    lender: Model | None = None
    known: Sequence[int] = ()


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


_UNFAMILIAR = NoClass(Status.UNFAMILIAR, "It is far from what the model was trained on.")


def base_detector(recipe: Recipe, base: Model | None = None) -> Detector | None:
    """Return the detector that training starts from. A recipe for whole images has none."""
    if base and base.recipe.detector_from == recipe.detector_from:
        return base.detector
    bundled = bundled_model(recipe.detector_from)
    return bundled.detector if bundled else None


def lender_for(table: FeatureTable, base: Model | None = None) -> Model | None:
    """Return the model whose classes to keep, or nothing if the labels can train their own."""
    if len(table.learnable_classes) >= 2:
        return None
    measured = {feature.name for feature in table.recipe.features}
    labels = {table.labels[row] for row in range(len(table)) if table.measurement(row).weighed}
    for model in filter(None, (base, bundled_model(table.recipe.name))):
        is_alike = model.recipe.kind == table.recipe.kind and {*model.feature_names} <= measured
        if is_alike and labels & {NOTHING, *model.card.labels}:
            return model
    sizes = table.rows(table.parts != "test").class_sizes
    raise InvalidInputError(
        f"Training needs two classes with at least {SMALLEST_CLASS} usable images each. "
        f"Usable: {counted(sizes) or 'none'}. {why_left_out(table)}".rstrip()
    )


def fit_models(
    table: FeatureTable,
    subsets: Sequence[Indices],
    starts: Sequence[Start],
    seed: int,
    class_rows: Sequence[Indices] = (),
) -> list[Fitted]:
    """Fit a model on each subset of the rows. The classes may be given fewer, in `class_rows`."""
    detectors = [_detector(table, *pair, seed) for pair in zip(subsets, starts, strict=True)]
    if lender := starts[0].lender:
        return [Fitted.of(lender)._replace(detector=detector) for detector in detectors]
    class_rows = class_rows or [rows[table.is_learnable[rows]] for rows in subsets]
    fits = zip(detectors, fit_each(table, class_rows, seed), class_rows, strict=True)
    return [
        Fitted(detector, tables, ranges_of(table.recipe, tables, table.values[rows]))
        for detector, tables, rows in fits
    ]


def _detector(table: FeatureTable, rows: Indices, start: Start, seed: int) -> Detector | None:
    known, parts = {*start.known}, []
    for position in dict.fromkeys(table.positions[rows].tolist()):
        weighed, sample = table.measurements[position].weighed, table.data.samples[position]
        if weighed and (count := weighed.is_known.sum()):
            own: tuple[Floats, Array] = weighed.rows, weighed.is_real
            flags = (np.full(count, flag) for flag in (sample.corrected, position not in known))
            parts.append((*(values[weighed.is_known] for values in own), *flags))
    if not start.detector or not parts:
        return start.detector
    labelled = Labelled(*map(np.concatenate, zip(*parts, strict=True)))
    if not needs_teaching(start.detector, labelled):
        return start.detector
    return taught(start.detector, labelled, table.recipe.detector_from, seed)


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
    is_used = np.isin(np.arange(fitted.shape[1]), used_columns(tables, fitted.shape[1]))
    return TrainingRanges(recipe, lowest, np.where(is_used, highest, lowest), len(fitted))


def used_columns(tables: Tables, width: int) -> list[int]:
    """Return the columns that a stored model keeps, of a table with so many.

    A few chosen features seldom show that an image is unfamiliar. So a model that has few also
    keeps others, spread evenly over the table.
    """
    used = {column for term in tables.terms for column in term.columns}
    if width > WIDEST_UNSELECTED:
        used.update(np.linspace(0, width - 1, max(WIDEST_UNSELECTED - len(used), 0), dtype=int))
    return sorted(map(int, used))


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
                yield row, features[outcome] if is_familiar else _UNFAMILIAR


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
