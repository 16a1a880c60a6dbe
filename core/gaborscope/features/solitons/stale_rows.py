"""Rows that came from another frame, as when a camera's transfer drops a packet.

They start and end from one row to the next, all across the picture. Optics blur any real stripe.
"""

import numpy as np

from gaborscope.arrays import Floats, Plane
from gaborscope.jit import compiled

_MOST_ROWS = 12
# The squared jump at both ends over any beside them. A black stripe two pixels wide reaches 15.
_ABRUPT = 20.0
# Jumps are averaged over this many pixels, which leaves a quarter of the noise.
_STRETCH = 16


@compiled
def bridge_stale_rows(plane: Plane) -> int:
    """Interpolate across each run of stale rows, and return how many rows that was."""
    jumps, bridged, before = _jumps(plane), 0, 2
    while before < len(jumps) - 3:
        last = _end_of_run(jumps, before)
        for row in range(before + 1, last + 1):
            share = np.float32((row - before) / (last + 1 - before))
            for column in range(plane.shape[1]):
                low, high = plane[before, column], plane[last + 1, column]
                plane[row, column] = low + share * (high - low)
        bridged, before = bridged + last - before, last + 1
    return bridged


@compiled
def _end_of_run(jumps: Floats, before: int) -> int:
    """Return the last stale row of a run that follows the row `before`, or else that row."""
    beside = max(jumps[before - 2], jumps[before - 1])
    for last in range(before + 1, min(before + _MOST_ROWS + 1, len(jumps) - 2)):
        ends = min(jumps[before], jumps[last])
        if ends > _ABRUPT * max(beside, jumps[last + 1], jumps[last + 2]) > 0:
            return last
        beside = max(beside, jumps[last])
    return before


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
