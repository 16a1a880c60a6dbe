"""Compiled passes over an image. NaN marks a missing pixel."""

import math

import numpy as np

from gaborscope.arrays import Array, Floats, Plane
from gaborscope.jit import compiled


@compiled
def _middle(a: float, b: float, c: float) -> float:
    return max(min(a, b), min(max(a, b), c))


@compiled
def ranked_extreme(values: Floats, sign: float, rank: int) -> float:
    """Return the `rank`-th highest finite value, or the `rank`-th lowest if `sign` is −1."""
    best = np.empty(rank)
    for i in range(rank):
        best[i] = -math.inf
    for row in range(len(values)):
        for column in range(values.shape[1]):
            value = sign * values[row, column]
            if best[0] < value < math.inf:
                i = 1
                while i < rank and best[i] < value:
                    best[i - 1], i = best[i], i + 1
                best[i - 1] = value
    return float(sign * best[0])


@compiled
def smoothed(values: Floats, fill: float, low: float, high: float) -> Floats:
    """Return a 3 x 3 mean of 3 x 3 medians, which no single hot pixel or line survives.

    Values are clipped first. `fill` stands in for missing ones and for those beyond the edges.
    """
    rows, columns = values.shape
    one, two = np.empty((rows + 4, columns + 4)), np.empty((rows + 2, columns + 4))
    for row in range(rows + 4):
        for column in range(columns + 4):
            one[row, column] = fill
    for row in range(rows):
        for column in range(columns):
            value = values[row, column]
            one[row + 2, column + 2] = min(max(value, low), high) if math.isfinite(value) else fill
    for row in range(rows + 2):
        for column in range(columns + 4):
            two[row, column] = _middle(one[row, column], one[row + 1, column], one[row + 2, column])
    for row in range(rows + 2):
        for column in range(columns + 2):
            one[row, column] = _middle(two[row, column], two[row, column + 1], two[row, column + 2])
    out = np.empty((rows, columns))
    for row in range(rows):
        for column in range(columns + 2):
            two[0, column] = one[row, column] + one[row + 1, column] + one[row + 2, column]
        for column in range(columns):
            out[row, column] = (two[0, column] + two[0, column + 1] + two[0, column + 2]) / 9
    return out


@compiled
def _drop_dead_lines(pixels: Plane, count: int, length: int, apart: int, along: int) -> None:
    """Mark each constant line as missing if its neighbours vary, as those of a mask do not."""
    before = last = True
    for line in range(count):
        first, i = line * apart, 1
        while i < length and pixels[first + i * along] == pixels[first]:
            i += 1
        if last and not before and i < length:
            for j in range(length):
                pixels[first - apart + j * along] = math.nan
        before, last = last, i == length


@compiled
def normalised(values: Floats, base: float, height: float) -> Plane:
    """Put `base` at 0 and `height` above it at 1. Hot pixels and dead lines become missing."""
    rows, columns = values.shape
    out = np.empty((rows, columns), np.float32)
    for row in range(rows):
        for column in range(columns):
            value = (values[row, column] - base) / height
            out[row, column] = value if -1 < value < 2.5 else math.nan
    _drop_dead_lines(out.reshape(-1), rows, columns, columns, 1)
    _drop_dead_lines(out.reshape(-1), columns, rows, 1, columns)
    return out


@compiled
def binned(plane: Plane, size: int) -> Floats:
    """Return the mean of each whole cell of `size` x `size` pixels."""
    rows, columns = len(plane) // size, plane.shape[1] // size
    out = np.empty((rows, columns))
    sums = np.empty((2, columns * size), np.float32)
    for row in range(rows):
        for column in range(columns * size):
            sums[0, column] = sums[1, column] = 0
        for line in range(row * size, (row + 1) * size):
            for column in range(columns * size):
                value = plane[line, column]
                sums[0, column] += value if value == value else np.float32(0)
                sums[1, column] += np.float32(value == value)
        for cell in range(columns):
            total = count = 0.0
            for column in range(cell * size, (cell + 1) * size):
                total += sums[0, column]
                count += sums[1, column]
            out[row, cell] = total / count
    return out


@compiled
def _mean_around(plane: Plane, row: int, column: int) -> float:
    total = count = 0.0
    for y in range(max(row - 1, 0), min(row + 2, len(plane))):
        for x in range(max(column - 1, 0), min(column + 2, plane.shape[1])):
            if plane[y, x] == plane[y, x]:
                total += plane[y, x]
                count += 1
    return total / count


@compiled
def resample(plane: Plane, view: tuple[float, ...], out: Plane) -> None:
    """Fill `out` by bilinear interpolation. A missing pixel takes its neighbours' mean."""
    first_x, first_y, column_x, column_y, row_x, row_y = view
    last_y, last_x = len(plane) - 1, plane.shape[1] - 1
    for row in range(len(out)):
        for column in range(out.shape[1]):
            x = first_x + column * column_x + row * row_x
            y = first_y + column * column_y + row * row_y
            if not (0 <= x <= last_x and 0 <= y <= last_y):
                out[row, column] = math.nan
                continue
            left, low = np.uintp(x), np.uintp(y)
            value = plane[low, left]
            if x != left or y != low:
                right, high = np.uintp(min(x + 1, last_x)), np.uintp(min(y + 1, last_y))
                near = value + (x - left) * (plane[low, right] - value)
                far = plane[high, left] + (x - left) * (plane[high, right] - plane[high, left])
                value = near + (y - low) * (far - near)
            if value != value:
                value = _mean_around(plane, int(y + 0.5), int(x + 0.5))
            out[row, column] = value


def edge_of(samples: Array) -> Array:
    """Return the first and last rows and columns, end to end."""
    return np.concatenate([samples[0], samples[-1], samples[:, 0], samples[:, -1]])
