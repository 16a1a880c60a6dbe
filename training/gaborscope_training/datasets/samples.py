"""What every form of data becomes."""

import hashlib
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import IO, NamedTuple, Self

import numpy as np
from pydantic import ValidationError

from gaborscope.apparatus import NO_APPARATUS, Apparatus
from gaborscope.arrays import Array, ColourImage
from gaborscope.conditions import NO_CONDITIONS, Conditions
from gaborscope.errors import InvalidInputError, first_fault
from gaborscope.features.status import Status
from gaborscope.images.shot import Shot, only_shot

PART_SPELLINGS = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
    "testing": "test",
}

# For an image whose stripes are upright already.
UPRIGHT = Apparatus(angle=0.0)
# The apparatus for which a folder's shots were simulated. The dot keeps it from being read as one.
MADE_FOR = ".apparatus.json"


class Mark(NamedTuple):
    """A label on one excitation. `place` is its x, y and width in the image's pixels.

    Without a place it is the excitation `number` of those that are found, which must be `among`
    so many if that is given. A width of 0 is not known.
    """

    label: str
    place: tuple[float, float, float] | None = None
    number: int = 0
    among: int = 0


class Labels(NamedTuple):
    """All that a sample says about its shot."""

    label: str = ""
    marks: tuple[Mark, ...] = ()
    is_complete: bool = False

    @property
    def each(self) -> list[str]:
        """The labels that a score counts: that of the whole shot, or else those of the marks."""
        return [self.label] if self.label else [mark.label for mark in self.marks]


@dataclass(frozen=True, slots=True)
class Sample:
    """One shot. `load` returns its image or frames, or raises a GaborscopeError.

    A class as `label` says that a cloud holds one excitation, and a mark may say where. Without a
    label, `marks` are about single excitations. If `is_complete`, nothing else is real.
    Samples of one `group` stay in one fold. `part` is train, val or test where the data come split.
    `corrected` marks a label that a user gave to a logged shot. A logged image is processed
    already, and `view` says how.
    """

    name: str
    load: Callable[[], Array]
    label: str = ""
    group: str = ""
    part: str = ""
    corrected: bool = False
    apparatus: Apparatus = NO_APPARATUS
    view: str = ""
    marks: tuple[Mark, ...] = ()
    is_complete: bool = False
    conditions: Conditions = NO_CONDITIONS

    @property
    def labels(self) -> Labels:
        return Labels(self.label, self.marks, self.is_complete)

    def marked(self, marks: Iterable[Mark], is_complete: bool) -> Self:
        """Label its excitations. All of a shot with none or one make the shot's own label."""
        if not is_complete:
            return replace(self, label="", marks=tuple(marks), is_complete=False)
        real = tuple(mark for mark in marks if mark.label != Status.NO_EXCITATION)
        label = "" if len(real) > 1 else real[0].label if real else Status.NO_EXCITATION.value
        return replace(self, label=label, marks=real, is_complete=True)

    def shot(self) -> Shot:
        return only_shot(self.load(), self.apparatus).under(self.conditions)


class LeftOut(NamedTuple):
    """`reason` is a failed shot's status, or a word such as duplicate. `message` is a sentence."""

    name: str
    reason: str
    message: str


@dataclass(frozen=True)
class DataSet:
    """`simulated` is true if any image is. Loading the samples in their order is quickest.

    `apparatus` is the one that it was simulated for, or else opened with.
    """

    description: str
    samples: Sequence[Sample]
    simulated: bool = False
    apparatus: Apparatus = NO_APPARATUS

    @classmethod
    def of(
        cls, description: str, labelled: Iterable[tuple[Array, str]], simulated: bool = False
    ) -> Self:
        """Take images with their labels from a stream, and keep them on disk."""
        spool = Spool()
        samples = [
            Sample(f"{description}[{index}]", spool.keep(image), label)
            for index, (image, label) in enumerate(labelled)
        ]
        return cls(description, samples, simulated)

    @classmethod
    def joined(cls, sets: Sequence[Self]) -> Self:
        samples = [sample for data in sets for sample in data.samples]
        description = " and ".join(data.description for data in sets)
        return cls(description, samples, any(data.simulated for data in sets), sets[0].apparatus)


class Spool:
    """A temporary file for images that can be streamed only once, so that memory stays flat."""

    def __init__(self) -> None:
        self._file: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115

    def keep(self, image: Array) -> Callable[[], Array]:
        """Return a function that loads the image again."""
        start = self._file.seek(0, 2)
        np.save(self._file, image, allow_pickle=False)
        return partial(self._load, start, isinstance(image, ColourImage))

    def _load(self, start: int, is_colour: bool) -> Array:
        self._file.seek(start)
        image: Array = np.load(self._file)
        return image.view(ColourImage) if is_colour else image

    def __del__(self) -> None:
        self._file.close()


def part_named(text: str) -> str:
    """Return train, val or test."""
    if part := PART_SPELLINGS.get(text.strip().lower()):
        return part
    raise InvalidInputError(f"A part of a split is train, val or test, not {text[:40]!r}.")


def fingerprint(shot: Shot) -> int:
    """Return 64 bits that depend on the pixels' values alone, not on their file or numeric type."""
    digest = hashlib.sha256(repr(shot.shape).encode())
    with np.errstate(over="ignore"):
        for frame in shot.frames:
            digest.update(np.ascontiguousarray(frame, "<f4").data)
    return int.from_bytes(digest.digest()[:8])


def made_for(record: str | bytes) -> Apparatus:
    """Return the apparatus for which a data set was simulated, from its JSON."""
    try:
        return Apparatus.model_validate_json(record) if record else NO_APPARATUS
    except ValidationError as error:
        raise InvalidInputError(
            f"The data set's record of its apparatus is damaged. {first_fault(error.errors())}"
        ) from error
