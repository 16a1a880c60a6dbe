"""Which of a shot's candidates its labels name, and which they rule out."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Array, Floats, Indices
from gaborscope.features.reading import Judge, Reading
from gaborscope.features.status import Status
from gaborscope_training.datasets.samples import Labels, Mark

NOTHING = Status.NO_EXCITATION.value

# In an excitation's widths: how near its candidate must lie, and how wide that may be.
_NEAR, _WIDEST = 1.3, 2.6
# In pixels: what is added to each, for excitations that are hardly resolved.
_NEAR_SLACK, _WIDEST_SLACK = 0.5, 1.0
# Stands for an index where there is none.
NONE = -1


class Weighed(NamedTuple):
    """A shot's candidates, with their features in `rows`, beside its labels.

    `named` has each label's candidate, and `owners` the label that each candidate answers if it is
    taken. Either may be NONE. `measured` are those whose class features the measurement holds.
    """

    rows: Floats
    is_real: Array
    is_known: Array
    named: tuple[int, ...]
    owners: Indices
    measured: tuple[int, ...]


class NoSuchExcitation(Exception):
    """A label counts to an excitation that is not found."""


def weigh(reading: Reading, labels: Labels, stripes: bool) -> Weighed:
    """`reading` is by the detector that training starts from."""
    candidates, count = reading.candidates, len(reading.candidates)
    if labels.marks:
        named, is_known, owners = _by_marks(reading, labels, stripes)
    else:
        # Of several that are taken, a class alone does not say which one is real.
        is_plain = labels.label == NOTHING or len(candidates.taken) <= 1
        has_best = count and is_plain and labels.label != NOTHING
        named = [int(candidates.confidences.argmax()) if has_best else NONE]
        is_known, owners = np.full(count, is_plain), np.zeros(count, np.intp)
    real = [index for index, label in zip(named, labels.each, strict=True) if label != NOTHING]
    is_real = np.isin(np.arange(count), real)
    # A neighbour changes an excitation's features, so those that no label rules out stay.
    measured = {
        *np.flatnonzero(is_real).tolist(),
        *(i for i in candidates.taken if not is_known[i]),
    }
    return Weighed(candidates.rows, is_real, is_known, (*named,), owners, (*sorted(measured),))


def _by_marks(reading: Reading, labels: Labels, stripes: bool) -> tuple[list[int], Array, Indices]:
    places = np.array([_place(reading, mark) for mark in labels.marks])
    named, count = pair_up(reading, places, stripes), len(reading.candidates)
    is_known, owners = np.full(count, labels.is_complete), np.full(count, NONE)
    if labels.is_complete and count:
        # A phantom spoils the answer for the nearest excitation, as it does for a shot with one.
        apart = distances(reading, places, stripes)
        owners = apart.argmin(axis=0)
        # What lies nearest to an excitation with no candidate may yet be that excitation.
        is_known[apart[np.equal(named, NONE)].argmin(axis=1)] = False
    for number, index in enumerate(named):
        if index != NONE:
            is_known[index], owners[index] = True, number
    return named, is_known, owners


def _place(reading: Reading, mark: Mark) -> tuple[float, float, float]:
    if mark.place:
        return mark.place
    candidates, found = reading.candidates, len(reading.candidates.taken)
    if mark.number >= found or mark.among not in (0, found):
        raise NoSuchExcitation(
            f"It has a label on excitation {mark.number}, counted from 0, but {found} are found."
        )
    index = candidates.taken[mark.number]
    return *candidates.point(index), candidates.width(index)


def taking(indices: Sequence[int]) -> Judge:
    """Return a judge that takes just these candidates, to measure those that a label names."""
    return lambda rows: np.isin(np.arange(len(rows)), indices).astype(float)


def pair_up(reading: Reading, places: Floats, stripes: bool) -> list[int]:
    """Return the candidate, or NONE, of each x, y and width. A width of 0 is not known."""
    own = reading.candidates.places[:, 2] * reading.candidates.view.column_step
    widths = np.where(places[:, 2:] > 0, places[:, 2:], own)
    apart = distances(reading, places, stripes)
    is_near = (apart < _NEAR * widths + _NEAR_SLACK) & (own < _WIDEST * widths + _WIDEST_SLACK)
    misses = np.where(is_near, apart / widths + np.abs(np.log(own / widths)), np.inf)
    paired = []
    for row in misses:
        paired.append(int(row.argmin()) if np.isfinite(row).any() else NONE)
        if paired[-1] != NONE:
            misses[:, paired[-1]] = np.inf
    return paired


def distances(reading: Reading, places: Floats, stripes: bool) -> Floats:
    """Return each place's distance from each candidate. A stripe's is only along the axis."""
    candidates, turn = reading.candidates, math.radians(reading.angle)
    points = np.array([*map(candidates.point, range(len(candidates)))]).reshape(-1, 2)
    dx, dy = (points[:, axis] - places[:, [axis]] for axis in (0, 1))
    apart: Floats = (
        np.abs(dx * math.cos(turn) + dy * math.sin(turn)) if stripes else np.hypot(dx, dy)
    )
    return apart
