"""Measuring each proposed dip, for the detector to judge. Nothing here decides."""

import math
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Floats, Plane
from gaborscope.features.solitons import bands as b
from gaborscope.features.solitons.bands import Bands, filter_at
from gaborscope.features.solitons.crop import Crop
from gaborscope.features.solitons.proposals import COLUMN, SCALE, STRENGTH, WIDTH, X, find_peaks
from gaborscope.jit import compiled

NAMES = """contrast half_contrast core_contrast balance floor half_floor offset
width_px width_over_length width_over_thickness sharpness breadth
over_texture over_local_texture over_profile over_background beyond
unevenness raggedness extent twist lopsidedness core_offset core_twist
low_shoulder high_shoulder recovery step
over_neighbour neighbour_distance width_over_neighbour echo over_strongest crowd misfit""".split()
_WIDEST = 0.2
_THIN = 0.1


class Dips(NamedTuple):
    places: Floats
    rows: Floats


def find_dips(upright: Crop) -> Dips:
    bands = b.cut_into_bands(upright)
    widest = min(_WIDEST * bands.radius_x, bands.radius_y)
    scales = min(int(2 * math.log2(widest)) + 2, len(b.SCALES))
    return Dips(*_measure(bands, scales))


@compiled
def _measure(bands: Bands, scales: int) -> tuple[Floats, Floats]:
    responses = b.filter_profiles(bands, scales)
    peaks = find_peaks(bands, responses)
    chance = _chance(bands, responses)
    misfit = _misfit(bands)
    places, rows = np.empty((len(peaks), 4)), np.empty((len(peaks), 35))
    for index in range(len(peaks)):
        peak = peaks[index]
        column, scale, width = int(peak[COLUMN]), int(peak[SCALE]), peak[WIDTH]
        here = responses[scale, :, column]
        whole, deeper = here[b.WHOLE], max(here[b.TOP], here[b.BOTTOM])
        depth = max(whole, 0.8 * deeper)
        level = max(bands.level[column] + filter_at(bands.profiles[b.WHOLE], b.BLUR, scale, column), 0) + _THIN
        fitted = bands.level[column] + _THIN
        part = b.TOP if here[b.TOP] > here[b.BOTTOM] else b.BOTTOM
        beyond, uneven, ragged, extent, twist, lop, core, core_y, core_twist, local = _across(bands, column, scale)
        low, high, floor, recovery, step = _sides(bands, column, width)
        ratio, distance, widths, echo, crowd = _neighbours(peaks, index, responses, bands)
        values = (
            whole / level, deeper / level, core, min(here[b.TOP], here[b.BOTTOM]) / deeper, floor,
            float(filter_at(bands.profiles[part], b.BLUR, max(scale - 4, 0), column) / fitted),
            abs(peak[X] - bands.centre) / bands.radius_x,
            width, width / bands.radius_x, width / bands.radius_y,
            filter_at(bands.profiles[part], b.EVEN, max(scale - 2, 0), column) / deeper,
            filter_at(bands.profiles[part], b.EVEN, min(scale + 2, len(b.SCALES) - 1), column) / deeper,
            depth / chance[scale, 0], depth / local, depth / chance[scale, 1], depth / chance[scale, 2], beyond / depth,
            uneven / depth, ragged / depth, extent, twist / depth, abs(lop) / depth, abs(core_y), abs(core_twist) / depth,
            low, high, recovery, step,
            ratio, distance, widths, echo, peak[STRENGTH] / peaks[0, STRENGTH], crowd, misfit,
        )
        for k in range(35):
            rows[index, k] = np.array(values)[k]
        places[index, 0], places[index, 1] = peak[X] - b.MARGIN, core_y * bands.radius_y
        places[index, 2], places[index, 3] = width, core_twist
    return places, rows


@compiled
def _misfit(bands: Bands) -> float:
    first, end = int(bands.centre - bands.radius_x), int(bands.centre + bands.radius_x)
    return float(np.abs(bands.profiles[b.WHOLE, max(first, 0) : end]).mean())


@compiled
def _chance(bands: Bands, responses: Plane) -> Floats:
    first = int(bands.centre - 0.8 * bands.radius_x)
    inside = slice(first, int(2 * bands.centre) - first)
    chance = np.empty((len(responses), 3))
    for scale in range(len(responses)):
        rows = responses[scale]
        chance[scale, 0] = _usual(rows[b.TEXTURE, inside]) + _usual(rows[b.FINE_TEXTURE, inside])
        chance[scale, 1] = _usual(rows[b.WHOLE, inside])
        chance[scale, 2] = _usual(rows[b.ABOVE, inside]) + _usual(rows[b.BELOW, inside])
    return chance + 1e-3


@compiled
def _usual(values: Plane) -> float:
    """Return the mean size, with a few large values held down."""
    usual = np.float32(math.inf)
    for _ in range(4):
        total = np.float32(0)
        for index in range(len(values)):
            total += min(abs(values[index]), np.float32(1.5) * usual)
        usual = total / np.float32(len(values))
    return float(usual)


@compiled
def _across(bands: Bands, column: int, scale: int) -> tuple[float, ...]:
    even, odd, level = np.empty(b.BANDS), np.empty(b.BANDS), np.empty(b.BANDS)
    inner, outer = bands.inner[:, column], bands.outer[:, column]
    total = mean = square = cross = levels = beyond = lop = 0.0
    for band in range(b.BANDS):
        excess = bands.excess[band]
        even[band], odd[band] = filter_at(excess, b.EVEN, scale, column), filter_at(excess, b.ODD, scale, column)
        level[band] = max(bands.density[band, column] + filter_at(excess, b.BLUR, scale, column), 0)
        total += inner[band]
        mean += inner[band] * even[band]
        square += inner[band] * even[band] ** 2
        cross += even[band] * level[band]
        levels += level[band] ** 2
        beyond += outer[band] * even[band]
        lop += inner[band] * odd[band]
    uneven = ragged = twist = core = 0.0
    best, place = -math.inf, 0
    shares = np.zeros(b.BANDS)
    for band in range(1, b.BANDS - 1):
        uneven += inner[band] * (even[band] - cross / (levels + 1e-9) * level[band]) ** 2
        ragged += inner[band] * (even[band - 1] - 2 * even[band] + even[band + 1]) ** 2
        twist += inner[band] * odd[band] * b.HEIGHTS[band]
        smooth = (even[band - 1] + 2 * even[band] + even[band + 1]) / 4
        shares[band] = smooth / (bands.density[band, column] + 0.25 * bands.level[column] + _THIN)
        if shares[band] > best and inner[band] > 0:
            best, place = shares[band], band
    curve = 2 * best - shares[place - 1] - shares[place + 1]
    shift = min(max((shares[place + 1] - shares[place - 1]) / (2 * curve + 1e-9), -0.5), 0.5)
    core_y = b.HEIGHTS[place] + shift / b.BANDS_A_RADIUS
    core_twist = 0.0
    for band in range(b.BANDS):
        u = (b.HEIGHTS[band] - core_y) / 0.3
        core_twist += odd[band] * u * math.exp(-u * u / 2) / 4
    local = 0.0
    for k in (-2, 2):
        at = min(max(column + int(k * 1.5 * b.SCALES[scale]), b.MARGIN), bands.level.size - b.MARGIN - 1)
        for row in (b.TEXTURE, b.FINE_TEXTURE):
            local += filter_at(bands.profiles[row], b.EVEN, scale, at) ** 2
    return (
        beyond / max(outer.sum(), 1.0), math.sqrt(uneven / total), math.sqrt(ragged / total),
        mean / math.sqrt(total * square + 1e-12), abs(twist) / total, lop / total, best, core_y, core_twist, math.sqrt(local) + 1e-3,
    )


@compiled
def _sides(bands: Bands, column: int, width: float) -> tuple[float, ...]:
    profile, level = bands.profiles[b.WHOLE], bands.level
    fine = max(int(2 * math.log2(width)) - 4, 0)
    shares = np.empty(21)
    for index in range(21):
        at = min(max(round(column + (index - 10) * width / 2), b.MARGIN), len(level) - b.MARGIN - 1)
        shares[index] = filter_at(profile, b.BLUR, fine, at) / (level[at] + 2 * _THIN)
    floor, left, right = shares[9:12].min(), shares[4:10].max(), shares[11:17].max()
    low, high = min(left, right), max(left, right)
    return low, high, floor, (low - floor) / max(high - floor, 1e-3), abs(shares[:5].mean() - shares[16:].mean())


@compiled
def _neighbours(peaks: Floats, index: int, responses: Plane, bands: Bands) -> tuple[float, ...]:
    own = peaks[index]
    pull, nearest, crowd = 0.0, index, 0.0
    for other in range(len(peaks)):
        if other != index:
            distance = abs(peaks[other, X] - own[X]) / peaks[other, WIDTH]
            felt = peaks[other, STRENGTH] / (1 + (distance / 5) ** 2)
            crowd += min(peaks[other, STRENGTH] / own[STRENGTH], own[STRENGTH] / peaks[other, STRENGTH]) ** 2
            if felt > pull:
                pull, nearest = felt, other
    if nearest == index:
        return 20.0, 20.0, 1.0, 0.0, 0.0
    other = peaks[nearest]
    mirrored = min(max(round(2 * other[X] - own[X]), 0), responses.shape[2] - 1)
    whole = responses[int(own[SCALE]), b.WHOLE]
    echo = whole[mirrored] / max(whole[int(own[COLUMN])], 1e-3)
    return own[STRENGTH] / pull, abs(other[X] - own[X]) / other[WIDTH], own[WIDTH] / other[WIDTH], float(echo), crowd
