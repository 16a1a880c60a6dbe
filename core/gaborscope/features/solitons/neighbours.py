"""Several clouds in one picture: where each seems to be, and which holds the most atoms."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Array, Floats
from gaborscope.features.geometry import Ellipse, View
from gaborscope.features.solitons.survey import Survey, likely_cloud
from gaborscope.jit import compiled

_MOST_CLOUDS = 6
# In radii. Whatever lies nearer belongs to the same cloud, as its halo does.
_OWN = 1.3
# Another cloud rises by this share of the densest, and by this many times the deepest trough.
_FAINTEST, _ABOVE_TROUGHS = 0.08, 3.0
# With less than this share of the atoms, it is dust or a fringe.
_SPECK = 0.01


class Guess(NamedTuple):
    """A cloud in the picture's pixels, with the survey as it would be without denser ones."""

    ellipse: Ellipse
    survey: Survey


def clouds_by_atoms(survey: Survey, step: int) -> list[Guess]:
    """Return a guess for each cloud, the one with the most atoms first."""
    grid = View.upright(0.0, 0.0, step)
    found = [Guess(likely_cloud(survey, step), survey)]
    latest = found[0]
    for _ in range(_MOST_CLOUDS - 1):
        smooth = latest.survey.smooth
        rest, lowest, mean, highest = _beyond(smooth, tuple(latest.ellipse.seen_from(grid)), _OWN)
        if not highest - mean > max(_FAINTEST * survey.height, _ABOVE_TROUGHS * (mean - lowest)):
            break
        height = highest - survey.base
        remaining = replace(survey, smooth=rest, rise=highest - mean, height=height)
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
    smooth = guess.survey.smooth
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
