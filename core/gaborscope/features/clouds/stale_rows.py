"""Rows that are missing or came from another frame, as when a camera's transfer drops a packet.

They start and end from one row to the next, all across the picture. Optics blur any real stripe.
"""

from collections.abc import Sequence

import numpy as np

from gaborscope.arrays import Array, Floats, Plane
from gaborscope.features.status import FailedShot, Status
from gaborscope.jit import compiled, part_of_compiled

# The longest run that is bridged, at the scale of NIST's crop: about a tenth of the cloud.
MOST_ROWS = 12
# The squared jump at both ends over any beside them. A black stripe two pixels wide reaches 15.
_ABRUPT = 20.0
# No stripe has a flat bottom of this many rows between such edges, so less is enough there.
_FLAT_ROWS, _ABRUPT_AND_FLAT = 3, 7.0
# Jumps are averaged over this many pixels, which leaves a quarter of the noise.
_STRETCH = 16
_COLUMNS_SAMPLED = 24
# Shares of the light: rows brighter than the first are judged, and no cloud that fits into the
# beam lets less than the second through a whole row.
_LIT, _LOST = 0.2, 0.03
# In read noises. A row's mean reaches this only with light.
_LIT_OVER_NOISE = 3.0
# With this share of its lit rows like that, a frame is at fault as a whole, and has its own status.
_WHOLE_FRAME = 0.9


def rows_without_counts(frames: Sequence[Array], read_noise: float) -> Array:
    """Mark the rows that are lit in only one of atoms and light, or blank or lit in the dark."""
    stride = frames[0].shape[1] // _COLUMNS_SAMPLED | 1
    means = _row_means(np.array([frame[:, ::stride] for frame in frames], float, order="C"))
    return _unequally_lit(means, np.sort(means[2]).item(means.shape[1] // 2), read_noise)


@compiled
def _row_means(frames: Floats) -> Floats:
    """A missing count is taken for 0, and so is a missing dark frame."""
    means = np.zeros((3, frames.shape[1]))
    for frame in range(len(frames)):
        for row in range(frames.shape[1]):
            for count in frames[frame, row]:
                means[frame, row] += count / frames.shape[2] if count > 0 else 0.0
    return means


@compiled
def _unequally_lit(means: Floats, offset: float, read_noise: float) -> Array:
    lost, brightest = np.zeros(means.shape[1], np.bool_), means[:2].max() - offset
    least, lit_rows = max(_LIT * brightest, _LIT_OVER_NOISE * read_noise, _LOST * offset), 0
    for row in range(len(lost)):
        atoms, light, dark = means[0, row] - offset, means[1, row] - offset, means[2, row] - offset
        brighter, is_blank = max(atoms, light), means[2, row] == 0 and offset > read_noise
        if brighter > least:
            lit_rows += 1
            lost[row] = min(atoms, light) < _LOST * brighter or dark > brighter / 2 or is_blank
    if lost.sum() >= _WHOLE_FRAME * lit_rows:
        lost[:] = False
    return lost


def too_many_rows(hint: str = "") -> FailedShot:
    return FailedShot(
        Status.MISSING_PIXELS,
        "Too many rows are stale or missing to fill them in. "
        "Check the camera's link for dropped packets, and that each frame was saved whole." + hint,
    )


def longest_run(marked: Array, touching: slice) -> int:
    starts, stops = np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2).T
    return int((stops - starts)[(starts < touching.stop) & (stops > touching.start)].max(initial=0))


def bridge(plane: Plane, stale: Array) -> None:
    """Interpolate across the marked rows."""
    good, bad = np.flatnonzero(~stale), np.flatnonzero(stale)
    if len(good):
        after = good.searchsorted(bad)
        low, high = good[np.maximum(after - 1, 0)], good[np.minimum(after, len(good) - 1)]
        share = (bad - low) / np.maximum(high - low, 1)
        plane[bad] = plane[low] + share[:, np.newaxis] * (plane[high] - plane[low])


@compiled
def find_stale_rows(plane: Plane, most_rows: int) -> Array:
    """Return two lists of marks: runs of up to `most_rows` stale rows, and longer ones' starts."""
    jumps, before = _jumps(plane), 2
    marks = np.zeros((2, len(plane)), np.bool_)
    while before < len(jumps) - 3:
        last = _end_of_run(jumps, before, most_rows)
        for row in range(before + 1, last + 1):
            marks[0, row] = True
        marks[1, before + 1] = _stands_alone(jumps, before, most_rows)
        before = last + 1
    return marks


@part_of_compiled
def _end_of_run(jumps: Floats, before: int, most_rows: int) -> int:
    """Return the last stale row of a run that follows the row `before`, or else that row."""
    beside = max(jumps[before - 2], jumps[before - 1])
    for last in range(before + 1, min(before + most_rows + 1, len(jumps) - 2)):
        ends = min(jumps[before], jumps[last])
        ratio = _ABRUPT if last - before < _FLAT_ROWS else _ABRUPT_AND_FLAT
        if ends > ratio * max(beside, jumps[last + 1], jumps[last + 2]) > 0:
            return last
        beside = max(beside, jumps[last])
    return before


@part_of_compiled
def _stands_alone(jumps: Floats, at: int, reach: int) -> bool:
    for row in range(max(at - reach, 0), min(at + reach + 1, len(jumps))):
        if row != at and jumps[at] <= _ABRUPT * jumps[row]:
            return False
    return True


@part_of_compiled
def _jumps(plane: Plane) -> Floats:
    """Return the squared jump from each row to the next. A missing pixel jumps by the peak."""
    jumps, steps = np.zeros(len(plane) - 1), np.empty(plane.shape[1], np.float32)
    for row in range(len(jumps)):
        for column in range(len(steps)):
            low, high = plane[row, column], plane[row + 1, column]
            step, either = high - low, np.float32((low == low) | (high == high))
            steps[column] = step if step == step else either
        for stretch in range(len(steps) // _STRETCH):
            total = np.float32(0)
            for column in range(_STRETCH):
                total += steps[np.uintp(stretch * _STRETCH + column)]
            jumps[row] += total * total
    return jumps
