"""The feature table: one row for each usable image, and the reason for each that has none."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self
from unicodedata import normalize

import numpy as np

from gaborscope.arrays import Array, Floats, Plane
from gaborscope.errors import InvalidInputError
from gaborscope.features.recipe import Recipe
from gaborscope.features.status import Status
from gaborscope_training.datasets.samples import DataSet, Sample
from gaborscope_training.measuring import Measurement, adapted, measure

SMALLEST_CLASS = 5


class LeftOut(NamedTuple):
    """`reason` is a failed shot's status, or a word such as duplicate. `message` is a sentence."""

    name: str
    reason: str
    message: str


@dataclass(frozen=True)
class FeatureTable:
    """Row `i` of `values` is the sample `data.samples[positions[i]]`.

    Rows are in the order of their fingerprints, so that nothing depends on the order of the files.
    """

    data: DataSet
    recipe: Recipe
    positions: Array
    values: Floats
    fingerprints: Array
    left_out: tuple[LeftOut, ...]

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

    def without(self, unwanted: Array, reason: str, message: str) -> Self:
        """Move the rows of a mask to `left_out`."""
        return self.rows(~unwanted).noting(self.positions[unwanted], reason, message)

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
    measurements = measure(data, recipe)
    faults = dict(_failures(data, measurements)) | dict(_copies(data, measurements))
    usable = [position for position in range(len(measurements)) if position not in faults]
    usable.sort(key=lambda position: measurements[position].fingerprint)
    values = np.array([measurements[position].rows[0] for position in usable], float)
    return FeatureTable(
        data,
        recipe,
        np.array(usable, int),
        values.reshape(len(usable), len(recipe.features)),
        np.array([measurements[position].fingerprint for position in usable], np.uint64),
        tuple(faults[position] for position in sorted(faults)),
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
    """Leave out the classes that are too small to learn, and insist that two remain."""
    sizes = table.rows(table.parts != "test").class_sizes
    for name in table.class_sizes:
        if (size := sizes.get(name, 0)) < SMALLEST_CLASS:
            message = f"Its class {name!r} has {size} to train on, and needs {SMALLEST_CLASS}."
            table = table.without(table.labels == name, "tiny_class", message)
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
    """`Partial` beside `partial` is a slip that would silently split a class in two."""
    first: dict[str, Sample] = {}
    for sample in data.samples:
        other = first.setdefault(normalize("NFKC", sample.label).casefold(), sample)
        if other.label != sample.label:
            raise InvalidInputError(
                f"{other.name} is labelled {other.label!r}, and {sample.name} {sample.label!r}. "
                "Spell each class in one way."
            )


def _failures(data: DataSet, measurements: list[Measurement]) -> Iterator[tuple[int, LeftOut]]:
    for position, (status, message, rows, _) in enumerate(measurements):
        if status is Status.SEVERAL:
            message = f"The cloud holds {len(rows)} excitations, and a label can name only one."
        if status is not Status.OK:
            yield position, LeftOut(data.samples[position].name, status.value, message)


def _copies(data: DataSet, measurements: list[Measurement]) -> Iterator[tuple[int, LeftOut]]:
    """Keep one copy of each image: one in training and one in a test would flatter the scores.

    A test part stays whole, so that its scores can be compared with published ones.
    """
    same: dict[int, dict[int, Sample]] = defaultdict(dict)
    for position, measurement in enumerate(measurements):
        if measurement.status is Status.OK:
            same[measurement.fingerprint][position] = data.samples[position]
    for copies in (copies for copies in same.values() if len(copies) > 1):
        kept = min(copies.values(), key=_precedence)
        labels = sorted({sample.label for sample in copies.values()} - {""})
        is_disputed = len(labels) > 1 and not kept.corrected and kept.part != "test"
        for position, sample in copies.items():
            if is_disputed:
                message = f"Copies of it are labelled {' and '.join(map(repr, labels))}."
                yield position, LeftOut(sample.name, "conflicting_labels", message)
            elif sample is not kept and sample.part != "test":
                yield position, LeftOut(sample.name, "duplicate", f"It is a copy of {kept.name}.")


def _precedence(sample: Sample) -> tuple[object, ...]:
    is_plain = sample.part != "test", not sample.corrected, not sample.label, sample.part != "val"
    return *is_plain, sample.group, sample.name
