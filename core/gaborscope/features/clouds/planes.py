"""Compiled passes over an image. NaN marks a missing pixel."""

import math

import numpy as np

from gaborscope.arrays import Array, Floats, Plane
from gaborscope.jit import compiled, part_of_compiled

# On a scale of 0 at the background and 1 at the peak. Noise on a cloud stays within these.
_LOWEST, _HIGHEST = np.float32(-1.0), np.float32(2.5)
_MISSING = np.float32(math.nan)


@part_of_compiled
def _middle(a: float, b: float, c: float) -> float:
    return max(min(a, b), min(max(a, b), c))


@compiled
def extremes(values: Floats, rank: int) -> tuple[float, float]:
    """Return the `rank`-th lowest and the `rank`-th highest finite value."""
    lowest, highest = np.full(rank, -math.inf), np.full(rank, -math.inf)
    low, high = math.inf, -math.inf
    for row in range(len(values)):
        for column in range(values.shape[1]):
            value = values[row, column]
            if (value < low) | (value > high) and math.isfinite(value):
                low, high = -_keep_highest(lowest, -value), _keep_highest(highest, value)
    return low, high


@part_of_compiled
def _keep_highest(highest: Floats, value: float) -> float:
    """Let the value into this rising list if it is high enough, and return the list's first."""
    if value > highest[0]:
        at = 1
        while at < len(highest) and highest[at] < value:
            highest[at - 1], at = highest[at], at + 1
        highest[at - 1] = value
    return float(highest[0])


@part_of_compiled
def smoothed(values: Floats, fill: float, low: float, high: float) -> tuple[Floats, float, float]:
    """Return a 3 x 3 mean of 3 x 3 medians, with its lowest and highest value.

    No single hot pixel or line survives it. Values are clipped first, and `fill` stands in for
    missing ones and for those beyond the edges. Each stage keeps only its last three rows.
    """
    rows, columns = values.shape
    clipped, medians = np.full((3, columns + 4), fill), np.full((3, columns + 2), fill)
    line, out = np.empty(columns + 4), np.empty((rows, columns))
    lows, highs = np.full(columns, math.inf), np.full(columns, -math.inf)
    for row in range(rows + 2):
        slot = row % 3
        for column in range(columns):
            value = values[row, column] if row < rows else math.nan
            clipped[slot, column + 2] = (
                min(max(value, low), high) if abs(value) < math.inf else fill
            )
        for column in range(columns + 4):
            line[column] = _middle(clipped[0, column], clipped[1, column], clipped[2, column])
        for column in range(columns + 2):
            medians[slot, column] = _middle(line[column], line[column + 1], line[column + 2])
        if row >= 2:
            for column in range(columns + 2):
                line[column] = medians[0, column] + medians[1, column] + medians[2, column]
            for column in range(columns):
                mean = (line[column] + line[column + 1] + line[column + 2]) / 9
                out[row - 2, column] = mean
                lows[column], highs[column] = min(lows[column], mean), max(highs[column], mean)
    return out, lows.min(), highs.max()


@part_of_compiled
def _drop_dead_lines(pixels: Plane, count: int, length: int, apart: int, along: int) -> None:
    """Mark each constant line as missing if its neighbours vary, as those of a mask do not."""
    before = last = True
    for line in range(count):
        # A mask leaves the ends of a line constant, so its middle comes first.
        first, i = line * apart, 1
        if pixels[first + length // 2 * along] == pixels[first]:
            while i < length and pixels[first + i * along] == pixels[first]:
                i += 1
        if last and not before and i < length:
            for j in range(length):
                pixels[first - apart + j * along] = math.nan
        before, last = last, i == length


@compiled
def normalised(values: Array, base: float, height: float) -> Plane:
    """Put `base` at 0 and `height` above it at 1. Hot pixels and dead lines become missing."""
    rows, columns = values.shape
    out = np.empty((rows, columns), np.float32)
    for row in range(rows):
        for column in range(columns):
            value = np.float32((values[row, column] - base) / height)
            out[row, column] = value if (value > _LOWEST) & (value < _HIGHEST) else _MISSING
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
                total += sums[0, np.uintp(column)]
                count += sums[1, np.uintp(column)]
            out[row, cell] = total / count
    return out


@part_of_compiled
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
    (rows, columns), pixels, count = plane.shape, plane.reshape(-1), out.shape[1]
    corners, shares = np.empty(count, np.int32), np.empty((2, count), np.float32)
    for row in range(len(out)):
        # Apart from the look-ups, this loop uses vector instructions.
        for column in range(count):
            x = first_x + column * column_x + row * row_x
            y = first_y + column * column_y + row * row_y
            is_within = (x >= 0) & (x <= columns - 1) & (y >= 0) & (y <= rows - 1)
            left, low = np.floor(x), np.floor(y)
            corners[column] = np.int32(low * columns + left if is_within else -1.0)
            shares[0, column], shares[1, column] = x - left, y - low
        for column in range(count):
            at, across, down = corners[column], shares[0, column], shares[1, column]
            if at < 0:
                out[row, column] = math.nan
                continue
            near, right = np.uintp(at), np.uintp(across > 0)
            far = near + np.uintp(columns if down > 0 else 0)
            value = pixels[near] + across * (pixels[near + right] - pixels[near])
            value += down * (pixels[far] + across * (pixels[far + right] - pixels[far]) - value)
            out[row, column] = value
            if value != value:
                nearest = at // columns + (down >= 0.5), at % columns + (across >= 0.5)
                out[row, column] = _mean_around(plane, *nearest)


def edge_of(samples: Array) -> Array:
    """Return the first and last rows and columns, end to end."""
    return np.concatenate([samples[0], samples[-1], samples[:, 0], samples[:, -1]])


def edge_spread(samples: Array) -> float:
    """Return the distance between the quartiles of the edge."""
    edge = np.sort(edge_of(samples))
    return float(edge[-len(edge) // 4] - edge[len(edge) // 4])


@compiled
def has_gaps(plane: Plane) -> bool:
    total = np.float32(0)
    for row in range(len(plane)):
        for column in range(plane.shape[1]):
            total += plane[row, column]
    return math.isnan(total)


@part_of_compiled
def ranked(values: Array, rank: int) -> float:
    """Return what would be at this index if a few values were sorted. A sort is slow to compile."""
    low, high = -math.inf, math.inf
    for value in values:
        if low < value < high:
            not_above = 0
            for index in range(len(values)):
                not_above += values[index] <= value
            low, high = (low, float(value)) if not_above > rank else (float(value), high)
    return high


@compiled
def at_top(values: Array) -> tuple[float, int]:
    """Return the highest value, and how many have it."""
    top, count = -math.inf, 0
    for value in values.flat:
        if value >= top:
            top, count = float(value), 1 if value > top else count + 1
    return top, count


@part_of_compiled
def summit(before: float, here: float, after: float) -> float:
    """Return the offset of the top of the parabola through three samples, within half a step."""
    return min(max((after - before) / (2 * (2 * here - before - after) + 1e-12), -0.5), 0.5)
