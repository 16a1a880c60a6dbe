"""Counting the excitations: dips that are too deep for chance and that end with the cloud.

Each dip is judged in the whole cloud, its top half and its bottom half, in that order on the first
axis of every array here. A partial excitation stands out best in its own half.
"""

import math

import numpy as np

from gaborscope.arrays import Floats, Plane
from gaborscope.features.solitons.crop import Crop
from gaborscope.features.solitons.geometry import COLUMNS, PEAK, ROWS
from gaborscope.features.solitons.hat import Hats, Profiles
from gaborscope.features.solitons.stripes import OFFSETS, Stripes, dip_kernel
from gaborscope.jit import compiled

# In units of the cloud's roughness. Below the second, a dip must also stand out from its profile.
_SIGNIFICANT, _UNMISTAKABLE = 5.0, 8.0
# As a share of the density. Nearly all of NIST's real excitations are twice as deep.
_SHALLOWEST = 0.085
# In units of the fringes that could not be removed.
_BEYOND_FRINGES = 1.9
# In units of what is as deep from every side.
_BEYOND_SPOTS = 1.75
_WIDTHS = (1.3, 15.0)
# An excitation trails ripples, so a neighbour must be both apart and comparably deep.
_APART, _RIPPLE, _RIPPLE_REACH = 12, 0.6, 20.0
_MOST_CANDIDATES = 12

_COLUMNS = np.arange(COLUMNS, dtype=float)
_FILTER = dip_kernel(np.clip(_COLUMNS[:, np.newaxis] - _COLUMNS, -24, 24)).astype(np.float32)
_RIPPLES = _RIPPLE * np.exp(-(((_COLUMNS[:, np.newaxis] - _COLUMNS) / _RIPPLE_REACH) ** 4))
_ROWS = (slice(0, ROWS), slice(ROWS // 2, ROWS), slice(0, ROWS // 2))
_PARTS = np.array([np.eye(ROWS, dtype=np.float32)[rows].sum(axis=0) for rows in _ROWS])
_SHARE = np.array([[1.0], [0.5], [0.5]])
_SEARCHED = OFFSETS[-1]


def find_excitations(
    crop: Crop, profiles: Profiles, stripes: Stripes, caution: float
) -> list[Hats]:
    """Return the fits of each excitation, from left to right. `caution` scales the depth needed."""
    cleaned, offsets = crop.fringes.cleaned, (_COLUMNS - crop.ellipse.x) / crop.ellipse.reach[0]
    dips = _PARTS @ (cleaned * crop.inside) @ _FILTER
    dips = dips - _SHARE * np.interp(offsets, OFFSETS, stripes.rim)
    inside, by_chance, needed = _thresholds(
        offsets, crop.ellipse.radius(90), stripes.roughness, crop.fringes.remaining, caution
    )
    ripples = np.zeros(COLUMNS)
    found: list[Hats] = []
    for _ in range(_MOST_CANDIDATES):
        margin = dips / np.maximum(needed, ripples * _SHARE)
        part, place = divmod(int(margin.argmax()), COLUMNS)
        if not margin[part, place] > 1:
            break
        if not found and not _stands_out(dips[part] / by_chance[part], place, needed[part]):
            break
        needed[:, max(place - _APART, 0) : place + _APART + 1] = math.inf
        if not found and dips[part, place] < _BEYOND_SPOTS * stripes.spot * inside[place] ** 0.75:
            continue
        rows, density = _ROWS[part], crop.density[_ROWS[part]]
        if _outlasts_cloud(cleaned[rows], density, crop.measured[rows], place, _FILTER[place]):
            continue
        # Removing fringes can itself make a dip, so this looks at the image as it was.
        if not _recovers_on_both_sides(crop.residual[rows], density, place):
            continue
        hats = Hats.fit(profiles, _start(dips[0], place))
        if _WIDTHS[0] < hats[part].width < _WIDTHS[1]:
            found.append(hats)
            depth = dips[part, place] / _SHARE[part, 0]
            ripples += depth * _RIPPLES[place] * np.maximum(inside / inside[place], 1)
    return sorted(found, key=lambda hats: hats.whole.centre)


@compiled
def _thresholds(
    offsets: Floats, radius_y: float, roughness: float, fringes: float, caution: float
) -> tuple[Floats, Floats, Floats]:
    """Return 1 − offset², the scatter of a dip's depth by chance, and the depth that counts."""
    inside, by_chance, needed = np.empty(COLUMNS), np.empty((3, COLUMNS)), np.empty((3, COLUMNS))
    central_sum = 3 * math.pi / 8 * PEAK * radius_y
    for column in range(COLUMNS):
        inside[column] = max(1 - offsets[column] * offsets[column], 0.01)
        root = math.sqrt(inside[column])
        # Towards the rim this falls more slowly than the density, since the misfit does not.
        shallowest = _SHALLOWEST * central_sum * inside[column] * root
        for part in range(3):
            share = 0.5 if part else 1.0
            by_chance[part, column] = roughness * root * math.sqrt(root * share)
            depth = caution * max(_SIGNIFICANT * by_chance[part, column], shallowest * share)
            depth = max(depth, _BEYOND_FRINGES * fringes * 2 * radius_y * root * share)
            needed[part, column] = depth if abs(offsets[column]) <= _SEARCHED else math.inf
    return inside, by_chance, needed


def _stands_out(scores: Floats, place: int, needed: Floats) -> bool:
    """Tell a lone faint dip from one of many, which noise streaked along the stripe would give."""
    if scores[place] > _UNMISTAKABLE:
        return True
    return bool(scores[place] > 4.5 * np.median(np.abs(scores[needed < math.inf])))


def _start(dips: Floats, place: int) -> float:
    """Return the whole cloud's deepest column near a place that may come from one half."""
    first = max(place - 4, 0)
    return float(first + dips[first : place + 5].argmax())


@compiled
def _outlasts_cloud(
    residual: Plane, density: Plane, measured: Plane, place: int, kernel: Plane
) -> bool:
    """Tell whether the dip is still deep where the cloud has thinned out, as a fringe is."""
    densest = 0.0
    for row in range(len(density)):
        densest = max(densest, density[row, place])
    within = within_rows = beyond = beyond_rows = 0.0
    for row in range(len(density)):
        dip = np.float32(0)
        for column in range(COLUMNS):
            dip += residual[row, column] * kernel[column]
        if density[row, place] >= densest / 4:
            within, within_rows = within + float(dip), within_rows + 1
        elif measured[row, place]:
            beyond, beyond_rows = beyond + float(dip), beyond_rows + 1
    return beyond * within_rows > 0.55 * within * beyond_rows


@compiled
def _recovers_on_both_sides(residual: Plane, density: Plane, place: int) -> bool:
    """Tell a dip from a step, such as the wall of a box trap or the far side of a bright band."""
    lowest, left, right = math.inf, -math.inf, -math.inf
    for column in range(max(place - _APART, 0), min(place + _APART + 1, COLUMNS)):
        cloud = excess = 0.0
        for row in range(len(density)):
            if density[row, column] > 0:
                cloud, excess = cloud + density[row, column], excess + residual[row, column]
        share = (cloud + excess) / max(cloud, 3.0)
        lowest = min(lowest, share) if abs(column - place) <= 3 else lowest
        left = max(left, share) if column <= place else left
        right = max(right, share) if column >= place else right
    lower, higher = min(left, right), max(left, right)
    return lowest < 0.92 and lower > 0.5 and lower - lowest > (higher - lowest) / 4
