"""How a dip crosses the cloud, band by band: evenly as a soliton does, or with a twisted core."""

import math
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Floats
from gaborscope.features.clouds.planes import summit
from gaborscope.features.solitons.bands import (
    BANDS,
    BANDS_A_RADIUS,
    BLUR,
    EVEN,
    HEIGHTS,
    ODD,
    THIN,
    Bands,
    filter_at,
)
from gaborscope.jit import part_of_compiled

# In radii: how far above and below a vortex's core its bright shoulders lie.
_SHOULDERS = 0.22


class CrossSection(NamedTuple):
    """For each band at one column: the filters' responses, and the density around it."""

    even: Floats
    odd: Floats
    level: Floats


@part_of_compiled
def section_at(bands: Bands, column: int, scale: int) -> CrossSection:
    even, odd, level = np.empty(BANDS), np.empty(BANDS), np.empty(BANDS)
    for band in range(BANDS):
        excess = bands.excess[band]
        even[band] = filter_at(excess, EVEN, scale, column)
        odd[band] = filter_at(excess, ODD, scale, column)
        level[band] = max(bands.density[band, column] + filter_at(excess, BLUR, scale, column), 0.0)
    return CrossSection(even, odd, level)


@part_of_compiled
def crossing(bands: Bands, column: int, section: CrossSection, depth: float) -> tuple[float, ...]:
    """Return the features of `dip_features.CROSSING`."""
    even, odd, level = section
    overlap = levels = beyond = seen_beyond = 0.0
    for band in range(BANDS):
        overlap, levels = overlap + even[band] * level[band], levels + level[band] ** 2
        beyond += bands.outer[band, column] * even[band]
        seen_beyond += bands.outer[band, column]
    total = mean = square = strays = twist = side = bow = 1e-9
    for band in range(BANDS):
        weight, height = bands.inner[band, column], HEIGHTS[band]
        total, mean = total + weight, mean + weight * even[band]
        square += weight * even[band] ** 2
        strays += weight * (even[band] - overlap / (levels + 1e-9) * level[band]) ** 2
        twist, side = twist + weight * odd[band] * height, side + weight * odd[band]
        bow += weight * odd[band] * (5 * height * height - 1)
    return (
        beyond / max(seen_beyond, 1.0) / depth,
        math.sqrt(strays / total) / depth,
        raggedness(bands, column, even) / depth,
        mean * abs(mean) / (total * square),
        abs(twist) / total / depth,
        abs(side) / total / depth,
        abs(bow) / total / depth,
    )


@part_of_compiled
def raggedness(bands: Bands, column: int, even: Floats) -> float:
    total = square = 1e-9
    for band in range(1, BANDS - 1):
        total += bands.inner[band, column]
        square += (
            bands.inner[band, column] * (even[band - 1] - 2 * even[band] + even[band + 1]) ** 2
        )
    return math.sqrt(square / total)


@part_of_compiled
def core(bands: Bands, column: int, section: CrossSection) -> tuple[float, float, float, float]:
    """Return the contrast at the deepest point, its height in radii, the twist there and the focus.

    The twist is positive for bright shoulders at the top left and the bottom right.
    """
    even, odd, level = section
    contrasts, deepest, total, mean = np.zeros(BANDS), BANDS // 2, 1e-9, 0.0
    for band in range(1, BANDS - 1):
        # In the thin rim a contrast is mostly noise, so a share of the axis's density damps it.
        density = level[band] + bands.level[column] / 3 + THIN
        contrasts[band] = (even[band - 1] + 2 * even[band] + even[band + 1]) / 4 / density
        weight = bands.inner[band, column]
        total, mean = total + weight, mean + weight * contrasts[band]
    for band in range(1, BANDS - 1):
        if bands.inner[band, column] > 0 and contrasts[band] > contrasts[deepest]:
            deepest = band
    contrast = max(contrasts[deepest], 1e-3)
    shift = summit(contrasts[deepest - 1], contrasts[deepest], contrasts[deepest + 1])
    height, twist = HEIGHTS[deepest] + shift / BANDS_A_RADIUS, 0.0
    for band in range(BANDS):
        above = (HEIGHTS[band] - height) / _SHOULDERS
        density = level[band] + bands.level[column] / 3 + THIN
        twist += odd[band] / density * above * math.exp(-above * above / 2)
    return (
        contrast,
        height,
        twist / (2 * _SHOULDERS * BANDS_A_RADIUS) / contrast,
        mean / total / contrast,
    )
