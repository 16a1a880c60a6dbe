"""A first look at a sparse grid: where clouds seem to be, or what is there instead."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Array, Floats
from gaborscope.features.clouds.depth import OpticalDepth
from gaborscope.features.clouds.planes import ranked_extreme, smoothed
from gaborscope.features.geometry import Ellipse, View
from gaborscope.features.status import FailedShot, Status
from gaborscope.jit import compiled

# The outline at this share of the peak lies at 0.71 radii, so its spread is a radius over 2.82.
_OUTLINE, _RADIUS_PER_SPREAD = 0.35, 2.82
# The outline takes in what lies within these squared radii. The wide one crosses a gap.
_MARGIN, _WIDE_MARGIN = 1.5, 4.0
# A parabola's outline at this share is a fifth larger. One half larger has found more cloud.
_THIN_OUTLINE, _FURTHER_LOBE = 0.14, 1.5


_MOST_CLOUDS = 6
# In radii. Whatever lies nearer belongs to the same cloud, as its halo does.
_OWN = 1.3
# Another cloud rises by this share of the densest, and by this many times the deepest trough.
_FAINTEST, _ABOVE_TROUGHS = 0.08, 3.0
# With less than this share of the atoms, it is dust or a fringe.
_SPECK = 0.01


@dataclass(frozen=True)
class Overview:
    """The levels of a smoothed overview. Noise and fringes rise and fall alike; atoms only rise."""

    samples: Floats
    smooth: Floats
    base: float
    rise: float
    fall: float
    height: float


def overview_of(depth: OpticalDepth) -> Overview:
    samples = depth.on_grid()
    # A few hundred samples give the levels. An odd stride does not keep to a few columns.
    ranked = np.sort(samples.ravel()[:: samples.size // 400 | 1])
    ranked = ranked[ranked.searchsorted(-math.inf, "right") : ranked.searchsorted(math.inf)]
    if len(ranked) < 16:
        raise FailedShot(
            Status.NO_LIGHT, "Nearly every pixel is missing or unlit. Check the probe beam."
        )
    base, median = float(ranked[len(ranked) // 5]), float(ranked[len(ranked) // 2])
    # Leaving out the extreme samples keeps a cluster of hot pixels from passing for the cloud.
    smooth = smoothed(
        samples, median, ranked_extreme(samples, -1.0, 7), ranked_extreme(samples, 1.0, 7)
    )
    top = float(smooth.max())
    return Overview(samples, smooth, base, top - median, median - float(smooth.min()), top - base)


def likely_cloud(overview: Overview, step: int) -> Ellipse:
    """Return a first guess in the image's own pixels, of which the overview has every `step`-th."""
    guess = Ellipse(*_outline(overview.smooth, overview.base + _OUTLINE * overview.height, _MARGIN))
    # Beyond a barrier's gap or a black stripe, the cloud may go on and be much thinner.
    thin = max(_THIN_OUTLINE * overview.height, min(2 * overview.fall, _OUTLINE * overview.height))
    whole = Ellipse(*_outline(overview.smooth, overview.base + thin, _WIDE_MARGIN))
    if whole.radius(whole.long_axis) > _FURTHER_LOBE * guess.radius(whole.long_axis):
        guess = whole
    return guess.seen_from(View.upright(0.0, 0.0, 1 / step))


@compiled
def _outline(
    smooth: Floats, level: float, margin: float
) -> tuple[float, float, float, float, float]:
    """Return the ellipse of the patch above `level` that holds the highest sample.

    It grows outwards with a margin, so it crosses a deep stripe but leaves distant specks out.
    """
    points = np.empty((2, smooth.size))
    count, highest, x, y = 0, level, 0.0, 0.0
    for row in range(len(smooth)):
        for column in range(smooth.shape[1]):
            if smooth[row, column] > level:
                points[0, count], points[1, count] = column, row
                count += 1
                if smooth[row, column] > highest:
                    highest, x, y = smooth[row, column], float(column), float(row)
    xx, xy, yy, previous = 1 / 64, 0.0, 1 / 64, 0.0
    for _ in range(30):
        total = sum_x = sum_y = sum_xx = sum_xy = sum_yy = 0.0
        for i in range(count):
            dx, dy = points[0, i] - x, points[1, i] - y
            near = 1.0 if xx * dx * dx + 2 * xy * dx * dy + yy * dy * dy < margin else 0.0
            total, sum_x, sum_y = total + near, sum_x + near * dx, sum_y + near * dy
            sum_xx += near * dx * dx
            sum_xy += near * dx * dy
            sum_yy += near * dy * dy
        if total == previous or total == 0:
            break
        dx, dy, previous = sum_x / total, sum_y / total, total
        var_x, var_y = sum_xx / total - dx * dx + 0.1, sum_yy / total - dy * dy + 0.1
        covariance = sum_xy / total - dx * dy
        scale = (var_x * var_y - covariance * covariance) * _RADIUS_PER_SPREAD**2
        x, y, xx, xy, yy = x + dx, y + dy, var_y / scale, -covariance / scale, var_x / scale
    return x, y, xx, xy, yy


class Guess(NamedTuple):
    """A cloud in the picture's pixels, with the overview as it would be without denser ones."""

    ellipse: Ellipse
    overview: Overview


def clouds_by_atoms(overview: Overview, step: int) -> list[Guess]:
    """Return a guess for each cloud, the one with the most atoms first."""
    grid = View.upright(0.0, 0.0, step)
    found = [Guess(likely_cloud(overview, step), overview)]
    latest = found[0]
    for _ in range(_MOST_CLOUDS - 1):
        smooth = latest.overview.smooth
        rest, lowest, mean, highest = _beyond(smooth, tuple(latest.ellipse.seen_from(grid)), _OWN)
        if not highest - mean > max(_FAINTEST * overview.height, _ABOVE_TROUGHS * (mean - lowest)):
            break
        height = highest - overview.base
        remaining = replace(overview, smooth=rest, rise=highest - mean, height=height)
        latest = Guess(likely_cloud(remaining, step), remaining)
        if all(_are_apart(latest.ellipse, other.ellipse) for other in found):
            found.append(latest)
    if len(found) == 1:
        return found
    atoms = [_atoms(guess, step) for guess in found]
    most, *rest_in_order = np.argsort(atoms)[::-1]
    return [found[most], *(found[i] for i in rest_in_order if atoms[i] > _SPECK * atoms[most])]


def within(ellipse: Ellipse, x: Array | float, y: Array | float, radii: float = _OWN) -> Array:
    dx, dy = x - ellipse.x, y - ellipse.y
    return np.less(ellipse.xx * dx * dx + 2 * ellipse.xy * dx * dy + ellipse.yy * dy * dy, radii**2)


def _are_apart(one: Ellipse, other: Ellipse) -> bool:
    """Lobes that overlap are one cloud, with a gap or a black stripe in it."""
    towards = math.degrees(math.atan2(other.y - one.y, other.x - one.x))
    distance = math.hypot(other.x - one.x, other.y - one.y)
    return distance > one.radius(towards) + other.radius(towards)


def _atoms(guess: Guess, step: int) -> float:
    smooth = guess.overview.smooth
    y, x = np.ogrid[: len(smooth), : smooth.shape[1]]
    inside = within(guess.ellipse, x * step, y * step)
    if inside.all() or not inside.any():
        return 0.0
    return float((smooth[inside] - np.median(smooth[~inside])).sum())


@compiled
def _beyond(
    smooth: Floats, ellipse: tuple[float, ...], radii: float
) -> tuple[Floats, float, float, float]:
    """Return the overview with this cloud levelled, and the lowest, mean and highest beyond it."""
    x, y, xx, xy, yy = ellipse
    rest = np.empty(smooth.shape)
    lowest, highest, total, count = math.inf, -math.inf, 0.0, 0.0
    for row in range(len(smooth)):
        for column in range(smooth.shape[1]):
            dx, dy, value = column - x, row - y, smooth[row, column]
            if xx * dx * dx + 2 * xy * dx * dy + yy * dy * dy < radii * radii:
                value = math.nan
            else:
                lowest, highest = min(lowest, value), max(highest, value)
                total, count = total + value, count + 1
            rest[row, column] = value
    mean = total / count
    for row in range(len(smooth)):
        for column in range(smooth.shape[1]):
            if rest[row, column] != rest[row, column]:
                rest[row, column] = mean
    return rest, lowest, mean, highest
