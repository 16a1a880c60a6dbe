"""From rows of a table to a model: its classes, its detector, and what it takes over instead."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Array, Floats, Indices
from gaborscope.errors import InvalidInputError
from gaborscope.features.recipe import Recipe
from gaborscope.model.artifact import read_artifact
from gaborscope.model.detector import Detector
from gaborscope.model.model import Model
from gaborscope.model.store import BUNDLED, bundled_detector
from gaborscope_training.answering import Fitted, ranges_of
from gaborscope_training.folds import fit_each
from gaborscope_training.labelling import NOTHING
from gaborscope_training.table import SMALLEST_CLASS, FeatureTable, counted, why_left_out
from gaborscope_training.teaching import Labelled, needs_teaching, taught


class Start(NamedTuple):
    """The detector that is taught, and the model whose classes are kept if none can be learned.

    `known` has the positions of the shots that the detector has been taught already.
    """

    detector: Detector | None
    lender: Model | None = None
    known: Sequence[int] = ()


def base_detector(recipe: Recipe, base: Model | None = None) -> Detector | None:
    if base and base.recipe.detector_from == recipe.detector_from:
        return base.detector
    return bundled_detector(recipe.detector_from) if recipe.detector_from else None


def bundled_model(name: str) -> Model | None:
    folders = (folder for folder in BUNDLED.glob("*/*") if folder.parent.name == name)
    newest = max(folders, key=lambda folder: int(folder.name), default=None)
    return Model(name, int(newest.name), read_artifact(newest)) if newest else None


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
