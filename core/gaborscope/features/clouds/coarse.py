"""A first look at a sparse grid: where clouds seem to be, or what is there instead."""

import math
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Array, Floats
from gaborscope.features.clouds.depth import OpticalDepth
from gaborscope.features.clouds.planes import extremes, smoothed
from gaborscope.features.geometry import Ellipse
from gaborscope.features.status import FailedShot, Status
from gaborscope.jit import compiled

# So many samples give the levels, of which the last must be known. The background is this
# quantile of them, since a cloud may fill most of a crop.
_LEVEL_SAMPLES, _FEWEST_SAMPLES, _BACKGROUND = 400, 16, 0.2
# Leaving out so many extreme samples keeps a cluster of hot pixels from passing for the cloud.
_HOT_PIXELS = 6
# The outline at this share of the peak lies at 0.71 radii, so its spread is a radius over 2.82.
_OUTLINE, _RADIUS_PER_SPREAD = 0.35, 2.82
# The outline takes in what lies within these squared radii. The wide one crosses a gap.
_MARGIN, _WIDE_MARGIN = 1.5, 4.0
# In the grid's steps: the outline's first radius, and the variance of one sample's own square.
_FIRST_RADIUS, _OWN_VARIANCE = 8.0, 0.1
_MOST_GROWTHS = 30
# A parabola's outline at this share is a fifth larger. One half larger has found more cloud.
_THIN_OUTLINE, _FURTHER_LOBE = 0.14, 1.5

_MOST_CLOUDS = 6
# In radii. Whatever lies nearer belongs to the same cloud, as its halo does.
_OWN = 1.3
# Another cloud rises by this share of the densest, and by this many times the deepest trough.
_FAINTEST, _ABOVE_TROUGHS = 0.08, 3.0
# With less than this share of the atoms, it is dust or a fringe.
_SPECK = 0.01


class CoarseImage(NamedTuple):
    """The grid and its levels. Noise and fringes rise and fall alike; atoms only rise."""

    samples: Floats
    smooth: Floats
    base: float
    rise: float
    fall: float
    height: float


def coarse_image(depth: OpticalDepth) -> CoarseImage:
    samples = depth.on_grid()
    # An odd stride does not keep to a few columns.
    ranked = samples.ravel()[:: samples.size // _LEVEL_SAMPLES | 1].copy()
    ranked.sort()
    coarse = CoarseImage(samples, *_levels(samples, ranked))
    if math.isnan(coarse.base):
        raise FailedShot(
            Status.NO_LIGHT, "Nearly every pixel is missing or unlit. Check the probe beam."
        )
    return coarse


@compiled
def _levels(samples: Floats, ranked: Floats) -> tuple[Floats, float, float, float, float]:
    first = known = 0
    for value in ranked:
        first, known = first + (value == -math.inf), known + math.isfinite(value)
    if known < _FEWEST_SAMPLES:
        return samples, math.nan, 0.0, 0.0, 0.0
    base, median = ranked[first + int(_BACKGROUND * known)], ranked[first + known // 2]
    smooth, bottom, top = smoothed(samples, median, *extremes(samples, _HOT_PIXELS + 1))
    return smooth, base, top - median, median - bottom, top - base


def likely_cloud(coarse: CoarseImage) -> Ellipse:
    """Return a first guess at the densest cloud's rim, in the grid's steps."""
    _, smooth, base, _, fall, height = coarse
    guess = Ellipse._make(_outline(smooth, base + _OUTLINE * height, _MARGIN))
    # Beyond a barrier's gap or a black stripe, the cloud may go on and be much thinner.
    thin = max(_THIN_OUTLINE * height, min(2 * fall, _OUTLINE * height))
    whole = Ellipse._make(_outline(smooth, base + thin, _WIDE_MARGIN))
    return whole if whole.radii[0] > _FURTHER_LOBE * guess.radius(whole.long_axis) else guess


@compiled
def _outline(
    smooth: Floats, level: float, margin: float
) -> tuple[float, float, float, float, float]:
    """Return the ellipse of the patch above `level` that holds the highest sample.

    It grows outwards with a margin, so it crosses a deep stripe but leaves distant specks out.
    """
    points = np.empty((2, smooth.size), np.int32)
    count, highest, x, y = 0, level, 0.0, 0.0
    for row in range(len(smooth)):
        for column in range(smooth.shape[1]):
            if smooth[row, column] > level:
                points[0, count], points[1, count] = column, row
                count += 1
                if smooth[row, column] > highest:
                    highest, x, y = smooth[row, column], float(column), float(row)
    xx, xy, yy, previous = _FIRST_RADIUS**-2, 0.0, _FIRST_RADIUS**-2, 0.0
    for _ in range(_MOST_GROWTHS):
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
        var_x = sum_xx / total - dx * dx + _OWN_VARIANCE
        var_y = sum_yy / total - dy * dy + _OWN_VARIANCE
        covariance = sum_xy / total - dx * dy
        scale = (var_x * var_y - covariance * covariance) * _RADIUS_PER_SPREAD**2
        x, y, xx, xy, yy = x + dx, y + dy, var_y / scale, -covariance / scale, var_x / scale
    return x, y, xx, xy, yy


class Guess(NamedTuple):
    """A cloud in the image's pixels, with the coarse image as it would be without denser ones."""

    ellipse: Ellipse
    coarse: CoarseImage


def clouds_by_atoms(coarse: CoarseImage, step: int) -> list[Guess]:
    """Return a guess for each cloud, the one with the most atoms first."""
    rim, remaining = likely_cloud(coarse), coarse
    found = [Guess(rim.scaled(step), coarse)]
    for _ in range(_MOST_CLOUDS - 1):
        lowest, mean, highest = _beyond(remaining.smooth, tuple(rim))
        if not highest - mean > max(_FAINTEST * coarse.height, _ABOVE_TROUGHS * (mean - lowest)):
            break
        rest = np.where(within(rim, remaining.smooth.shape), mean, remaining.smooth)
        height = highest - coarse.base
        remaining = coarse._replace(smooth=rest, rise=highest - mean, height=height)
        rim = likely_cloud(remaining)
        if all(_are_apart(rim.scaled(step), other.ellipse) for other in found):
            found.append(Guess(rim.scaled(step), remaining))
    if len(found) == 1:
        return found
    atoms = [_atoms(guess, step) for guess in found]
    most, *rest_in_order = np.argsort(atoms)[::-1]
    return [found[most], *(found[i] for i in rest_in_order if atoms[i] > _SPECK * atoms[most])]


def within(ellipse: Ellipse, shape: tuple[int, ...], radii: float = _OWN) -> Array:
    """Mark the pixels of an image that lie within so many radii."""
    dx, dy = np.arange(shape[1]) - ellipse.x, np.arange(shape[0])[:, np.newaxis] - ellipse.y
    squares: Floats = ellipse.xx * dx * dx + 2 * ellipse.xy * dx * dy + ellipse.yy * dy * dy
    return squares < radii**2


def _are_apart(one: Ellipse, other: Ellipse) -> bool:
    """Lobes that overlap are one cloud, with a gap or a black stripe in it."""
    towards = math.degrees(math.atan2(other.y - one.y, other.x - one.x))
    distance = math.hypot(other.x - one.x, other.y - one.y)
    return distance > one.radius(towards) + other.radius(towards)


def _atoms(guess: Guess, step: int) -> float:
    smooth = guess.coarse.smooth
    inside = within(guess.ellipse.scaled(1 / step), smooth.shape)
    if inside.all() or not inside.any():
        return 0.0
    return float((smooth[inside] - np.median(smooth[~inside])).sum())


@compiled
def _beyond(smooth: Floats, ellipse: tuple[float, ...]) -> tuple[float, float, float]:
    """Return the lowest, the mean and the highest value that does not belong to this cloud."""
    (x, y, xx, xy, yy), columns = ellipse, smooth.shape[1]
    lows, highs = np.full(columns, math.inf), np.full(columns, -math.inf)
    total = count = 0.0
    for row in range(len(smooth)):
        for column in range(columns):
            dx, dy, value = np.int32(column) - x, row - y, smooth[row, column]
            is_own = xx * dx * dx + 2 * xy * dx * dy + yy * dy * dy < _OWN**2
            lows[column] = min(lows[column], math.inf if is_own else value)
            highs[column] = max(highs[column], -math.inf if is_own else value)
            total, count = total + (0.0 if is_own else value), count + (0.0 if is_own else 1.0)
    return lows.min(), total / count, highs.max()
