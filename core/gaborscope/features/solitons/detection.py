"""Counting the excitations: dips that are too deep for chance and that end with the cloud."""

import math

import numpy as np

from gaborscope.arrays import Floats
from gaborscope.features.solitons.crop import Crop
from gaborscope.features.solitons.geometry import COLUMNS, ROWS
from gaborscope.features.solitons.hat import Hats, Profiles
from gaborscope.features.solitons.stripes import OFFSETS, Stripes, dip_kernel

# In units of the cloud's roughness.
_SIGNIFICANT = 5.0
# As a share of the density. Nearly all of NIST's real excitations are twice as deep.
_SHALLOWEST = 0.085
_WIDTHS = (1.6, 10.0)
# An excitation trails ripples, so a neighbour must be both apart and comparably deep.
_APART, _RIPPLE, _RIPPLE_REACH = 12, 0.6, 20.0
_FLANK = 12
_MOST_CANDIDATES = 12

_COLUMNS = np.arange(COLUMNS, dtype=float)
_FILTER = dip_kernel(np.clip(_COLUMNS[:, np.newaxis] - _COLUMNS, -24, 24)).astype(np.float32)
# Whole, top and bottom: a partial excitation stands out best in its own half.
_ROWS = (slice(0, ROWS), slice(ROWS // 2, ROWS), slice(0, ROWS // 2))
_PARTS = np.array([np.eye(ROWS, dtype=np.float32)[rows].sum(axis=0) for rows in _ROWS])
_SHARE = np.array([[1.0], [0.5], [0.5]])


def find_excitations(
    crop: Crop, profiles: Profiles, stripes: Stripes, caution: float
) -> list[Hats]:
    """Return the fits of each excitation, from left to right. `caution` scales the depth needed."""
    offsets = (_COLUMNS - crop.ellipse.x) / crop.ellipse.reach[0]
    inside = np.maximum(1 - offsets**2, 0.01)
    by_chance = _SIGNIFICANT * stripes.roughness * np.sqrt(_SHARE) * inside**0.75
    column = float(crop.density[:, round(crop.ellipse.x)].sum())
    needed = np.maximum(by_chance, _SHALLOWEST * column * _SHARE * inside**1.5)
    chord = 2 * crop.ellipse.radius(90) * _SHARE * np.sqrt(inside)
    needed = np.maximum(needed * caution, 1.9 * crop.fringes.remaining * chord)
    ripples = np.zeros(COLUMNS)
    needed[:, np.abs(offsets) > OFFSETS[-1]] = math.inf
    dips = (_PARTS @ (crop.fringes.cleaned * crop.inside)) @ _FILTER - _SHARE * np.interp(offsets, OFFSETS, stripes.rim)
    found: list[Hats] = []
    for _ in range(_MOST_CANDIDATES):
        margin = dips / np.maximum(needed, ripples * _SHARE)
        part, place = divmod(int(margin.argmax()), COLUMNS)
        if not margin[part, place] > 1:
            break
        if not found and not _stands_out(dips[part] / by_chance[part], place, needed[part]):
            break
        hats = Hats.fit(profiles, _start(dips[0], place))
        nearby = slice(max(place - _APART, 0), place + _APART + 1)
        needed[:, nearby] = math.inf
        if (
            _WIDTHS[0] < hats[part].width < _WIDTHS[1]
            and _recovers_on_both_sides(crop, part, place)
            and not _outlasts_cloud(crop, part, place)
        ):
            found.append(hats)
            depth = dips[part, place] / _SHARE[part, 0] * np.maximum(inside / inside[place], 1)
            ripples += _RIPPLE * depth * np.exp(-(((_COLUMNS - place) / _RIPPLE_REACH) ** 4))
    return sorted(found, key=lambda hats: hats.whole.centre)


def _stands_out(scores: Floats, place: int, needed: Floats) -> bool:
    """Tell a lone faint dip from one of many, which streaky noise along the stripe would give."""
    if scores[place] > 1.6:
        return True
    return bool(scores[place] > 4.5 * np.median(np.abs(scores[needed < math.inf])))


def _start(dips: Floats, place: int) -> float:
    """Return the whole cloud's deepest column near a place that may come from one half."""
    first = max(place - 4, 0)
    return float(first + dips[first : place + 5].argmax())


def _outlasts_cloud(crop: Crop, part: int, place: int) -> bool:
    """Tell whether the dip is still deep where the cloud has thinned out, as a fringe is."""
    rows = _ROWS[part]
    dips = crop.fringes.cleaned[rows] @ _FILTER[place]
    density = crop.density[rows, place]
    thin = density < 0.25 * density.max()
    beyond = crop.measured[rows, place] * thin
    return bool(dips @ beyond * np.count_nonzero(~thin) > 0.55 * dips[~thin].sum() * beyond.sum())


def _recovers_on_both_sides(crop: Crop, part: int, place: int) -> bool:
    """Tell a dip from a step, such as the wall of a box trap or the far side of a bright band."""
    box = _ROWS[part], slice(max(place - _FLANK, 0), place + _FLANK + 1)
    cloud = crop.density[box].sum(axis=0)
    share = ((cloud + crop.fringes.cleaned[box].sum(axis=0)) / np.maximum(cloud, 3)).tolist()
    middle = min(place, _FLANK)
    lowest = min(share[max(middle - 3, 0) : middle + 4])
    left, right = max(share[: middle + 1]) - lowest, max(share[middle:]) - lowest
    return bool(lowest < 0.92 and min(left, right) > 0.25 * max(left, right))
