"""Rows that are missing or came from another frame, as when a camera's transfer drops a packet.

They start and end from one row to the next, all across the picture. Optics blur any real stripe.
"""

import numpy as np

from gaborscope.arrays import Array, Floats, Plane
from gaborscope.features.status import FailedShot, Status
from gaborscope.jit import compiled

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


def rows_without_counts(frames: tuple[Array, ...], read_noise: float) -> Array:
    """Mark the rows that are lit in only one of atoms and light, or blank or lit in the dark."""
    stride = frames[0].shape[1] // _COLUMNS_SAMPLED | 1
    means = [np.fmax(frame[:, ::stride], 0).mean(axis=1, dtype=float) for frame in frames]
    atoms, light, dark = (*means, np.zeros_like(means[0]))[:3]
    level = float(np.sort(dark)[len(dark) // 2])
    brighter, dimmer = np.maximum(atoms, light) - level, np.minimum(atoms, light) - level
    lit = brighter > max(_LIT * brighter.max(), 3 * read_noise, _LOST * level)
    is_blank = (dark == 0) & (level > read_noise)
    lost: Array = lit & ((dimmer < _LOST * brighter) | (dark - level > brighter / 2) | is_blank)
    # A whole frame like that is no fault of the transfer, and has its own status.
    return lost & (np.count_nonzero(lost) < 0.9 * np.count_nonzero(lit))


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
def find_stale_rows(plane: Plane, most_rows: int) -> tuple[Array, Array]:
    """Mark each run of up to `most_rows` stale rows, and each row that starts a longer one."""
    jumps, before = _jumps(plane), 2
    stale, torn = np.zeros(len(plane), np.bool_), np.zeros(len(plane), np.bool_)
    while before < len(jumps) - 3:
        last = _end_of_run(jumps, before, most_rows)
        for row in range(before + 1, last + 1):
            stale[row] = True
        torn[before + 1] = _stands_alone(jumps, before, most_rows)
        before = last + 1
    return stale, torn


@compiled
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


@compiled
def _stands_alone(jumps: Floats, at: int, reach: int) -> bool:
    for row in range(max(at - reach, 0), min(at + reach + 1, len(jumps))):
        if row != at and jumps[at] <= _ABRUPT * jumps[row]:
            return False
    return True


@compiled
def _jumps(plane: Plane) -> Floats:
    """Return the squared jump from each row to the next. A missing pixel jumps by the peak."""
    jumps, steps = np.zeros(len(plane) - 1), np.empty(plane.shape[1], np.float32)
    for row in range(len(jumps)):
        for column in range(len(steps)):
            low, high = plane[row, column], plane[row + 1, column]
            known = low == low and high == high
            steps[column] = high - low if known else np.float32(low == low or high == high)
        for stretch in range(len(steps) // _STRETCH):
            total = np.float32(0)
            for column in range(_STRETCH):
                total += steps[stretch * _STRETCH + column]
            jumps[row] += total * total
    return jumps
