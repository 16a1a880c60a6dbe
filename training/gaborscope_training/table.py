"""The feature table: one row for each label that a score counts, and why images have none."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from typing import Self
from unicodedata import normalize

import numpy as np

from gaborscope.arrays import Array, Floats, Indices
from gaborscope.errors import InvalidInputError
from gaborscope.features.reading import Judge, Reading
from gaborscope.features.recipe import Recipe
from gaborscope.features.status import Status
from gaborscope_training.candidates import NONE, NOTHING
from gaborscope_training.datasets.samples import DataSet, LeftOut, Sample
from gaborscope_training.identity.copies import without_copies
from gaborscope_training.identity.matching import Identities
from gaborscope_training.identity.views import view_of, with_kinds
from gaborscope_training.measuring import Measurement, adapted, identities_of, measure

# A class with fewer images than this is not learned.
SMALLEST_CLASS = 5
# A message lists no more classes or reasons than this.
_MOST_COUNTED = 12

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,3})?")


@dataclass(frozen=True)
class FeatureTable:
    """Row `i` is the label `numbers[i]` of the sample `data.samples[positions[i]]`.

    Rows are in the order of their fingerprints, so that nothing depends on the order of the files.
    `measurements` are by position. A shot that failed has its rows too: they count as wrong.
    """

    data: DataSet
    recipe: Recipe
    positions: Indices
    numbers: Indices
    measurements: Mapping[int, Measurement]
    left_out: tuple[LeftOut, ...] = ()
    identities: Identities = field(default_factory=lambda: Identities(np.empty(0, np.uint64), {}))

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def samples(self) -> list[Sample]:
        return [self.data.samples[position] for position in self.positions]

    @cached_property
    def labels(self) -> Array:
        pairs = zip(self.samples, self.numbers, strict=True)
        return np.array([one.label or one.marks[number].label for one, number in pairs], str)

    @cached_property
    def parts(self) -> Array:
        return np.array([sample.part for sample in self.samples], str)

    @cached_property
    def corrected(self) -> Array:
        return np.array([sample.corrected for sample in self.samples], bool)

    @cached_property
    def values(self) -> Floats:
        """Each row's features. They are NaN where its label names nothing that was measured."""
        values = np.full((len(self), len(self.recipe.features)), np.nan)
        for row, number in enumerate(self.numbers.tolist()):
            measurement = self.measurement(row)
            if not (weighed := measurement.weighed):
                values[row] = measurement.rows[0] if measurement.status is Status.OK else np.nan
            elif (named := weighed.named[number]) != NONE and weighed.is_real[named]:
                values[row] = measurement.rows[weighed.measured.index(named)]
        return values

    @cached_property
    def is_measured(self) -> Array:
        return ~np.isnan(self.values[:, 0])

    @property
    def class_sizes(self) -> dict[str, int]:
        return dict(sorted(Counter(self.labels[self.is_measured].tolist()).items()))

    @cached_property
    def learnable_classes(self) -> list[str]:
        sizes = Counter(self.labels[self.is_measured & (self.parts != "test")].tolist())
        return sorted(name for name, size in sizes.items() if size >= SMALLEST_CLASS)

    @cached_property
    def is_learnable(self) -> Array:
        """Marks the rows that can train the classes."""
        learnable = self.learnable_classes if len(self.learnable_classes) > 1 else []
        return self.is_measured & np.isin(self.labels, learnable)

    @cached_property
    def failed(self) -> list[LeftOut]:
        """The rows that no model can answer, whatever its detector."""
        pairs = ((self.name(row), self.measurement(row)) for row in range(len(self)))
        return [
            LeftOut(name, one.status.value, one.message)
            for name, one in pairs
            if not one.weighed and one.status is not Status.OK
        ]

    def tiny_classes(self) -> Iterator[LeftOut]:
        """Name the rows whose class is too small to be learned beside the others."""
        if self.is_learnable.any():
            for name in sorted(self.class_sizes.keys() - {*self.learnable_classes}):
                rows = np.flatnonzero(self.is_measured & (self.labels == name))
                size = np.sum(self.parts[rows] != "test")
                message = f"Its class {name!r} has {size} to train on, and needs {SMALLEST_CLASS}."
                yield from self.named(rows, "tiny_class", message)

    def measurement(self, row: int) -> Measurement:
        return self.measurements[self.positions[row]]

    def name(self, row: int) -> str:
        sample = self.samples[row]
        if sample.label:
            return sample.name
        return f"{sample.name} (excitation {sample.marks[self.numbers[row]].number})"

    def named(self, rows: Indices, reason: str, message: str) -> list[LeftOut]:
        in_file_order = sorted(rows.tolist(), key=self.positions.__getitem__)
        return [LeftOut(self.name(row), reason, message) for row in in_file_order]

    def reading(self, row: int) -> Reading:
        """Load a row's shot again, for its images."""
        return self.recipe.read(self.samples[row].shot())

    def rows(self, chosen: Array) -> Self:
        """Return the table of the rows that a mask or an array of indices picks."""
        return replace(self, positions=self.positions[chosen], numbers=self.numbers[chosen])

    def only(self, wanted: Callable[[Sample], bool]) -> Self:
        return self.rows(np.array([*map(wanted, self.samples)], bool))

    def without(self, unwanted: Array, reason: str, message: str) -> Self:
        """Move the rows of a mask to `left_out`."""
        left_out = (*self.left_out, *self.named(np.flatnonzero(unwanted), reason, message))
        return replace(self.rows(~unwanted), left_out=left_out)

    def keeping(self, names: Sequence[str]) -> Self:
        """Return the table of these features alone, with a recipe that measures only them."""
        every = [feature.name for feature in self.recipe.features]
        if every == [*names]:
            return self
        columns = np.array([*map(every.index, names)])
        measurements = {
            position: one._replace(rows=tuple(row[columns] for row in one.rows))
            for position, one in self.measurements.items()
        }
        return replace(self, recipe=self.recipe.keeping(names), measurements=measurements)

    def measured_by(self, recipe: Recipe, judge: Judge | None) -> Self:
        """Return the same rows as another recipe measures them."""
        if recipe == self.recipe:
            return self
        measurements = _measured(self.data, np.unique(self.positions).tolist(), recipe, judge)
        return replace(self, recipe=recipe, measurements=measurements)


def labelled_table(
    data: DataSet, recipe: Recipe, judge: Judge | None = None, teaches: bool = True
) -> FeatureTable:
    """Measure the images, and leave out the unreadable ones and the copies.

    `judge`, by default the bundled detector, tells which candidate a label with no place means.
    If the labels are not to teach it, it alone says what the excitations are.
    """
    if not any(sample.labels.each for sample in data.samples):
        raise InvalidInputError(
            f"{data.description} has no labels. Put the images into one folder a class, list them "
            "in a CSV with the columns file and label, or add `labels` to the .npz."
        )
    _check_spelling(data, recipe)
    recipe = adapted(recipe, data)
    judge = (judge or recipe.bundled_judge()) if teaches and recipe.detector_from else None
    views = with_kinds([view_of(recipe), *(sample.view for sample in data.samples)])
    measured = measure(data, recipe, views, judge)
    identities = identities_of(measured, views)
    is_read = np.array([bool(one.weighed or one.rows) for one in measured])
    samples, faults = without_copies(data.samples, identities, is_read)
    relabelled = [p for p, one in enumerate(samples) if one.labels != data.samples[p].labels]
    data = replace(data, samples=samples)
    measurements = {p: one._replace(signatures={}) for p, one in enumerate(measured)}
    if judge and relabelled:
        measurements |= _measured(data, relabelled, recipe, judge)
    faults = dict(_unusable(data, measurements, by_marks=judge is not None)) | faults
    usable = sorted(measurements.keys() - faults.keys(), key=lambda p: (measured[p].fingerprint, p))
    rows = [(p, number) for p in usable for number in range(len(samples[p].labels.each))]
    positions, numbers = np.array(rows, np.intp).reshape(-1, 2).T
    left_out = tuple(faults[position] for position in sorted(faults))
    return FeatureTable(data, recipe, positions, numbers, measurements, left_out, identities)


def why_left_out(table: FeatureTable) -> str:
    """Sum up the images that are of no use, for an error that they may have caused."""
    if not (unused := [*table.left_out, *table.failed]):
        return ""
    reasons = Counter(image.reason for image in unused)
    commonest = reasons.most_common(1)[0][0]
    example = next(image for image in unused if image.reason == commonest)
    is_failed_shot = commonest in set(Status) - {Status.UNREADABLE}
    advice = " For images other than clouds, use --recipe bank." if is_failed_shot else ""
    return f"Left out: {counted(reasons)}. For example {example.name}: {example.message}{advice}"


def counted(counts: dict[str, int]) -> str:
    shown = [f"{count:,} {name}" for name, count in [*counts.items()][:_MOST_COUNTED]]
    return ", ".join([*shown, *(["..."] if len(counts) > len(shown) else [])])


def _check_spelling(data: DataSet, recipe: Recipe) -> None:
    """`Partial` beside `partial`, or `1.0` beside `1`, would silently split a class in two."""
    first: dict[str | Decimal, tuple[str, str]] = {}
    for sample in data.samples:
        for label in dict.fromkeys(sample.labels.each):
            name, other = first.setdefault(meaning := _meaning(label), (sample.name, label))
            if other != label:
                raise InvalidInputError(
                    f"{name} is labelled {other!r}, and {sample.name} {label!r}. "
                    "Spell each class in one way."
                )
            means_nothing = re.fullmatch(r"no[\W_]*excitations?", str(meaning))
            if recipe.detector_from and means_nothing and label != NOTHING:
                raise InvalidInputError(f"{name} is labelled {label!r}. Spell that {NOTHING}.")


def _meaning(label: str) -> str | Decimal:
    text = normalize("NFKC", label).casefold()
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else text


def _measured(
    data: DataSet, positions: list[int], recipe: Recipe, judge: Judge | None
) -> dict[int, Measurement]:
    chosen = replace(data, samples=[data.samples[position] for position in positions])
    return dict(zip(positions, measure(chosen, recipe, judge=judge), strict=True))


def _unusable(
    data: DataSet, measurements: Mapping[int, Measurement], by_marks: bool
) -> Iterator[tuple[int, LeftOut]]:
    for position, sample in enumerate(data.samples):
        measurement = measurements[position]
        if measurement.status is Status.UNREADABLE:
            yield position, LeftOut(sample.name, measurement.status.value, measurement.message)
        elif measurement.misfit:
            yield position, LeftOut(sample.name, "no_such_excitation", measurement.misfit)
        elif not (sample.label or (sample.marks and by_marks)):
            yield position, LeftOut(sample.name, "no_label", "It has no label for the whole shot.")
