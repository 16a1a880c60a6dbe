"""The feature table: one row for each usable image, and the reason for each that has none."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from typing import Self
from unicodedata import normalize

import numpy as np

from gaborscope.arrays import Array, Floats, Plane
from gaborscope.errors import InvalidInputError
from gaborscope.features.recipe import Recipe
from gaborscope.features.status import Status
from gaborscope_training.copies import without_copies
from gaborscope_training.datasets.samples import DataSet, LeftOut, Sample
from gaborscope_training.identity.matching import Identities
from gaborscope_training.identity.views import view_of, with_kinds
from gaborscope_training.measuring import Measurement, adapted, identities_of, measure

SMALLEST_CLASS = 5

_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,3})?")


@dataclass(frozen=True)
class FeatureTable:
    """Row `i` of `values` is the sample `data.samples[positions[i]]`.

    Rows are in the order of their fingerprints, so that nothing depends on the order of the files.
    `failed` has, by position, those of `left_out` that a score counts as wrong.
    """

    data: DataSet
    recipe: Recipe
    positions: Array
    values: Floats
    fingerprints: Array
    left_out: tuple[LeftOut, ...]
    failed: Mapping[int, LeftOut] = field(default_factory=dict)
    identities: Identities = field(default_factory=lambda: Identities(np.empty(0, np.uint64), {}))

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def samples(self) -> list[Sample]:
        return [self.data.samples[position] for position in self.positions]

    @cached_property
    def labels(self) -> Array:
        return np.array([sample.label for sample in self.samples], str)

    @cached_property
    def parts(self) -> Array:
        return np.array([sample.part for sample in self.samples], str)

    @cached_property
    def corrected(self) -> Array:
        return np.array([sample.corrected for sample in self.samples], bool)

    @cached_property
    def scored(self) -> Array:
        """The positions of all that a score counts: the rows, and then the failed shots."""
        return np.array([*self.positions, *self.failed], int)

    @cached_property
    def scored_labels(self) -> Array:
        return np.array([self.data.samples[position].label for position in self.scored], str)

    @property
    def class_sizes(self) -> dict[str, int]:
        return dict(sorted(Counter(self.labels.tolist()).items()))

    def image(self, row: int) -> Plane:
        """Load a row's shot again, and return what its features were measured on."""
        image = self.recipe.read(self.samples[row].shot()).image
        assert image is not None  # only shots that were measured have a row
        return image

    def rows(self, chosen: Array) -> Self:
        """Return the table of the rows that a mask or an array of indices picks."""
        return replace(
            self,
            positions=self.positions[chosen],
            values=self.values[chosen],
            fingerprints=self.fingerprints[chosen],
        )

    def only(self, wanted: Callable[[Sample], bool]) -> Self:
        """Return the table of the rows and the failed shots whose samples are wanted."""
        failed = {at: why for at, why in self.failed.items() if wanted(self.data.samples[at])}
        return replace(self.rows(np.array([*map(wanted, self.samples)], bool)), failed=failed)

    def without(self, unwanted: Array, reason: str, message: str) -> Self:
        """Move the rows of a mask to `left_out`."""
        return self.rows(~unwanted).noting(self.positions[unwanted], reason, message)

    def unscored(self, positions: Array, reason: str, message: str) -> Self:
        """Leave the rows and the failed shots at these positions out of every score."""
        unwanted = set(positions.tolist())
        failed = {at: why for at, why in self.failed.items() if at not in unwanted}
        table = self.without(np.isin(self.positions, positions), reason, message)
        dropped = {self.failed[at] for at in unwanted & self.failed.keys()}
        left_out = (
            LeftOut(one.name, reason, message) if one in dropped else one for one in table.left_out
        )
        return replace(table, failed=failed, left_out=tuple(left_out))

    def failing(self, unwanted: Array, reason: str, message: str) -> Self:
        """Move the rows of a mask to `left_out`, but have them count as wrong."""
        failed = {
            position: LeftOut(self.data.samples[position].name, reason, message)
            for position in sorted(self.positions[unwanted].tolist())
        }
        return replace(self.without(unwanted, reason, message), failed={**self.failed, **failed})

    def noting(self, positions: Array, reason: str, message: str) -> Self:
        """Add the samples at these positions in the data set to `left_out`."""
        names = (self.data.samples[position].name for position in sorted(positions))
        left_out = (*self.left_out, *(LeftOut(name, reason, message) for name in names))
        return replace(self, left_out=left_out)

    def keeping(self, names: Sequence[str]) -> Self:
        """Return the table of these features alone, with a recipe that measures only them."""
        columns = {feature.name: column for column, feature in enumerate(self.recipe.features)}
        values = self.values[:, [columns[name] for name in names]]
        return replace(self, recipe=self.recipe.keeping(names), values=values)


def feature_table(data: DataSet, recipe: Recipe) -> FeatureTable:
    """Measure the images, labelled or not, and leave out the failed ones and the copies."""
    recipe = adapted(recipe, data)
    views = with_kinds([view_of(recipe), *(sample.view for sample in data.samples)])
    measurements = measure(data, recipe, views)
    identities = identities_of(measurements, views)
    is_measured = np.array([measurement.status is Status.OK for measurement in measurements])
    samples, copies = without_copies(data.samples, identities, is_measured)
    data = replace(data, samples=samples)
    failures = dict(_failures(data, measurements))
    faults = failures | copies
    failed = {
        position: why
        for position, why in failures.items()
        if position not in copies and samples[position].label and why.reason != Status.UNREADABLE
    }
    usable = [position for position in range(len(measurements)) if position not in faults]
    usable.sort(key=lambda position: measurements[position].fingerprint)
    values = np.array([measurements[position].rows[0] for position in usable], float)
    return FeatureTable(
        data,
        recipe,
        np.array(usable, int),
        values.reshape(len(usable), len(recipe.features)),
        identities.fingerprints[usable],
        tuple(faults[position] for position in sorted(faults)),
        dict(sorted(failed.items(), key=lambda item: identities.fingerprints[item[0]])),
        identities,
    )


def labelled_table(data: DataSet, recipe: Recipe) -> FeatureTable:
    if not any(sample.label for sample in data.samples):
        raise InvalidInputError(
            f"{data.description} has no labels. Put the images into one folder a class, list them "
            "in a CSV with the columns file and label, or add `labels` to the .npz."
        )
    _check_spelling(data)
    table = feature_table(data, recipe)
    return table.without(table.labels == "", "no_label", "It has no label.")


def trainable(table: FeatureTable) -> FeatureTable:
    """Leave out the classes that are too small to learn, and insist that two remain.

    No model will be right about their shots, so those still count in a score.
    """
    sizes = table.rows(table.parts != "test").class_sizes
    for name in table.class_sizes:
        if (size := sizes.get(name, 0)) < SMALLEST_CLASS:
            message = f"Its class {name!r} has {size} to train on, and needs {SMALLEST_CLASS}."
            table = table.failing(table.labels == name, "tiny_class", message)
    if len(table.class_sizes) < 2:
        raise InvalidInputError(
            f"Training needs two classes with at least {SMALLEST_CLASS} usable images each. "
            f"Usable: {counted(sizes) or 'none'}. {why_left_out(table)}".rstrip()
        )
    return table


def why_left_out(table: FeatureTable) -> str:
    """Sum up the images left out, for an error that they may have caused."""
    if not table.left_out:
        return ""
    reasons = Counter(image.reason for image in table.left_out)
    commonest = reasons.most_common(1)[0][0]
    example = next(image for image in table.left_out if image.reason == commonest)
    is_failed_shot = commonest in set(Status) - {Status.UNREADABLE}
    advice = " For images other than clouds, use --recipe bank." if is_failed_shot else ""
    return f"Left out: {counted(reasons)}. For example {example.name}: {example.message}{advice}"


def counted(counts: dict[str, int]) -> str:
    shown = [f"{count:,} {name}" for name, count in [*counts.items()][:12]]
    return ", ".join([*shown, *(["..."] if len(counts) > len(shown) else [])])


def _check_spelling(data: DataSet) -> None:
    """`Partial` beside `partial`, or `1.0` beside `1`, would silently split a class in two."""
    first: dict[str | Decimal, Sample] = {}
    for sample in data.samples:
        other = first.setdefault(_meaning(sample.label), sample)
        if other.label != sample.label:
            raise InvalidInputError(
                f"{other.name} is labelled {other.label!r}, and {sample.name} {sample.label!r}. "
                "Spell each class in one way."
            )


def _meaning(label: str) -> str | Decimal:
    text = normalize("NFKC", label).casefold()
    return Decimal(text.replace(",", ".")) if _NUMBER.fullmatch(text) else text


def _failures(data: DataSet, measurements: list[Measurement]) -> Iterator[tuple[int, LeftOut]]:
    for position, (status, message, rows, *_) in enumerate(measurements):
        if status is Status.SEVERAL:
            message = f"The cloud holds {len(rows)} excitations, and a label can name only one."
        if status is not Status.OK:
            yield position, LeftOut(data.samples[position].name, status.value, message)
