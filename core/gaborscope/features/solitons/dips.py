"""Measuring each proposed dip, for the detector to judge. Nothing here decides."""

import math

import numpy as np

from gaborscope.arrays import Array, Floats, Indices, Plane
from gaborscope.features.solitons.bands import (
    ABOVE,
    BANDS,
    BELOW,
    BLUR,
    BOTTOM,
    EVEN,
    FINE_TEXTURE,
    MARGIN,
    SCALES,
    TEXTURE,
    THIN,
    TOP,
    WHOLE,
    Bands,
    add_response,
    cut_into_bands,
    filter_at,
    filter_profiles,
)
from gaborscope.features.solitons.crop import Crop
from gaborscope.features.solitons.crossing import core, crossing, raggedness, section_at
from gaborscope.features.solitons.dip_features import ALONE, DIP_FEATURES
from gaborscope.features.solitons.proposals import (
    COLUMN,
    SCALE,
    STRENGTH,
    WIDTH,
    X,
    depth_of,
    find_peaks,
)
from gaborscope.jit import compiled, part_of_compiled

_COUNT = len(DIP_FEATURES)
# The widest filter, as a share of the cloud's radius along its axis.
_WIDEST = 0.2
# A dip is not worth weighing under this share of the density, under this many times the texture,
# or with a smaller share of the atoms beyond it. Each leaves out under one in a thousand of
# the simulated excitations that a detector can tell at all.
_LEAST_CONTRAST, _LEAST_OVER_TEXTURE, _LEAST_BEYOND = 0.035, 1.6, 0.009
# A dip under the first of these contrasts must have a core that reaches the second.
_EVEN_CONTRAST, _CORE_CONTRAST = 0.07, 0.13
# The ripples beside a dip fade to half within this many of its widths.
_RIPPLE_REACH = 5.0
# A usual size is a mean within this many radii. In each of so many passes, values are held at
# this many times the last mean, so that the dips themselves hardly count.
_BULK, _PASSES, _HELD_AT = 0.8, 4, 1.5
# In radii. All of the condensate lies within this, with the error of its fit.
_ALL_ATOMS = 1.2
# The least noise in optical depth that a picture is taken to have, since a drawn one has none.
_QUIETEST = 1e-3


def find_dips(upright: Crop) -> tuple[Floats, Floats]:
    """Return each dip's place and its DIP_FEATURES, from left to right.

    A place is the column and row of its deepest point, its width, and its signed twist.
    """
    rim = upright.ellipse.x, upright.ellipse.y, *upright.ellipse.reach
    return _measure(upright.fringes.cleaned, upright.density, upright.measured, rim)


@compiled
def _measure(
    residual: Plane, cloud: Plane, measured: Array, rim: tuple[float, float, float, float]
) -> tuple[Floats, Floats]:
    bands = cut_into_bands(residual, cloud, measured, rim)
    widest = min(_WIDEST * bands.radius_x, bands.radius_y)
    responses = filter_profiles(bands, min(int(2 * math.log2(widest)) + 2, len(SCALES)))
    peaks, line_noise = find_peaks(bands, responses), _usual(responses[0, WHOLE], bands, _PASSES)
    misfit = _usual(bands.profiles[WHOLE], bands, 1)
    places, rows, count = np.empty((len(peaks), 4)), np.empty((len(peaks), _COUNT)), 0
    for index in _left_to_right(peaks):
        peak = peaks[index]
        column, scale = int(peak[COLUMN]), int(peak[SCALE])
        depth, depths = depth_of(responses[scale], column), _depth(bands, responses, peak)
        if depths[1] < _LEAST_CONTRAST:
            continue
        over_texture = depth / _chance(bands, scale, (TEXTURE, FINE_TEXTURE))
        if over_texture < _LEAST_OVER_TEXTURE:
            continue
        valley = _valley(bands, responses, peak)
        if valley[2] < _LEAST_BEYOND:
            continue
        section = section_at(bands, column, scale)
        contrast, height, twist, focus = core(bands, column, section)
        if depths[1] < _EVEN_CONTRAST and contrast < _CORE_CONTRAST:
            continue
        values = (
            *depths,
            *_size(bands, responses, peak),
            *(over_texture, depth / _usual(responses[scale, WHOLE], bands, _PASSES)),
            depth / _chance(bands, scale, (ABOVE, BELOW)),
            *(depth / _surroundings(bands, column, scale), misfit),
            *crossing(bands, column, section, depth),
            *(contrast, abs(height), abs(twist), focus),
            *_sides(bands, column, scale, peak[WIDTH]),
            *valley,
            *_pixel_lines(bands, peak, depth, line_noise),
            *_neighbours(bands, responses, peaks, index),
        )
        for feature in range(_COUNT):
            rows[count, feature] = values[feature]
        places[count, 0], places[count, 1] = peak[X] - MARGIN, rim[1] + height * bands.radius_y
        places[count, 2], places[count, 3] = peak[WIDTH], twist
        count += 1
    return places[:count], rows[:count]


@part_of_compiled
def _left_to_right(peaks: Floats) -> Indices:
    order = np.empty(len(peaks), np.intp)
    for index in range(len(peaks)):
        before = 0
        for other in range(len(peaks)):
            before += (peaks[other, X], other) < (peaks[index, X], index)
        order[before] = index
    return order


@part_of_compiled
def _chance(bands: Bands, scale: int, profiles: tuple[int, int]) -> float:
    """Return the sum of two profiles' usual responses."""
    total = 0.0
    for profile in profiles:
        response = np.zeros(len(bands.level), np.float32)
        add_response(bands, profile, scale, response)
        total += _usual(response, bands, _PASSES)
    return total


@part_of_compiled
def _usual(row: Plane, bands: Bands, passes: int) -> float:
    """Return a row's mean size in the cloud's bulk. Each further pass holds large values down."""
    first = max(int(bands.centre - _BULK * bands.radius_x), 0)
    values, usual = row[first : int(2 * bands.centre) - first], np.float32(math.inf)
    for _ in range(passes):
        total = np.float32(0)
        for index in range(len(values)):
            total += min(abs(values[index]), np.float32(_HELD_AT) * usual)
        usual = total / np.float32(len(values))
    return float(usual) + _QUIETEST


@part_of_compiled
def _depth(bands: Bands, responses: Plane, peak: Floats) -> tuple[float, float, float, float]:
    column, scale = int(peak[COLUMN]), int(peak[SCALE])
    here, fitted = responses[scale, :, column], float(bands.level[column])
    deeper, shallower = (TOP, BOTTOM) if here[TOP] > here[BOTTOM] else (BOTTOM, TOP)
    level = max(fitted + filter_at(bands.profiles[WHOLE], BLUR, scale, column), 0.0) + THIN
    floor = filter_at(bands.profiles[deeper], BLUR, _fine(scale), column) / (fitted + THIN)
    return (
        here[WHOLE] / level,
        here[deeper] / level,
        np.float64(here[shallower]) / here[deeper],
        floor,
    )


@part_of_compiled
def _size(bands: Bands, responses: Plane, peak: Floats) -> tuple[float, ...]:
    column, scale, width = int(peak[COLUMN]), int(peak[SCALE]), peak[WIDTH]
    here = responses[scale, :, column]
    deeper = TOP if here[TOP] > here[BOTTOM] else BOTTOM
    return (
        abs(peak[X] - bands.centre) / bands.radius_x,
        width,
        width / bands.radius_x,
        width / bands.radius_y,
        filter_at(bands.profiles[deeper], EVEN, max(scale - 2, 0), column) / here[deeper],
        filter_at(bands.profiles[deeper], EVEN, min(scale + 2, len(SCALES) - 1), column)
        / here[deeper],
    )


@part_of_compiled
def _surroundings(bands: Bands, column: int, scale: int) -> float:
    """Return the raggedness on both sides, which a dust ring or a curved fringe raises."""
    even, total = np.empty(BANDS), _QUIETEST
    for widths in (-3.5, -1.7, 1.7, 3.5):
        beside = _within(bands, column + widths * SCALES[scale])
        for band in range(BANDS):
            even[band] = filter_at(bands.excess[band], EVEN, scale, beside)
        total += raggedness(bands, beside, even) / 4
    return total


@part_of_compiled
def _sides(bands: Bands, column: int, scale: int, width: float) -> tuple[float, ...]:
    """The profile is sampled every half width. Shoulders lie within three, and far sides beyond."""
    floor, left, right, step = math.inf, -math.inf, -math.inf, 0.0
    for halves in range(-10, 11):
        at = _within(bands, column + halves * width / 2)
        share = filter_at(bands.profiles[WHOLE], BLUR, _fine(scale), at)
        share /= bands.level[at] + 2 * THIN
        floor = min(floor, share) if abs(halves) <= 1 else floor
        left = max(left, share) if -6 <= halves < 0 else left
        right = max(right, share) if 0 < halves <= 6 else right
        step += math.copysign(0.2, halves) * share if abs(halves) >= 6 else 0.0
    low, high = min(left, right), max(left, right)
    return floor, low, high, (low - floor) / max(high - floor, _QUIETEST), abs(step)


@part_of_compiled
def _valley(bands: Bands, responses: Plane, peak: Floats) -> tuple[float, float, float]:
    """These are read from the density itself, so a poor fit of the cloud does not make them."""
    column, scale = int(peak[COLUMN]), int(peak[SCALE])
    here = responses[scale, :, column]
    deeper = TOP if here[TOP] > here[BOTTOM] else BOTTOM
    left = total = _QUIETEST
    for at in range(MARGIN, len(bands.level) - MARGIN):
        if abs(at - bands.centre) < _ALL_ATOMS * bands.radius_x:
            atoms = bands.level[at] + bands.profiles[WHOLE, at]
            left, total = left + (atoms if at < column else 0.0), total + atoms
    outer = min(left, total - left) / max(total, 1.0)
    return _prominence(bands, WHOLE, peak), _prominence(bands, deeper, peak), outer


@part_of_compiled
def _prominence(bands: Bands, part: int, peak: Floats) -> float:
    """Return how far the density rises on its lower side, as a share of the density there."""
    floor, left, right = math.inf, -math.inf, -math.inf
    for halves in range(-6, 7):
        at = _within(bands, peak[X] + halves * peak[WIDTH] / 2)
        excess = filter_at(bands.profiles[part], BLUR, _fine(int(peak[SCALE])), at)
        density = bands.level[at] + excess
        floor = min(floor, density) if abs(halves) <= 1 else floor
        left = max(left, density) if halves <= -2 else left
        right = max(right, density) if halves >= 2 else right
    return (min(left, right) - floor) / (max(min(left, right), 0.0) + THIN)


@part_of_compiled
def _pixel_lines(bands: Bands, peak: Floats, depth: float, finest: float) -> tuple[float, float]:
    """A sensor's faults step from one line to the next, which no image of atoms does."""
    profile, steepest, width = bands.profiles[WHOLE], 0.0, peak[WIDTH]
    for at in range(_within(bands, peak[X] - 2 * width), _within(bands, peak[X] + 2 * width)):
        steepest = max(steepest, abs(profile[at + 1] - profile[at]))
    # White noise averages away as the root of the filter's width.
    return steepest * width / depth, depth * math.sqrt(width) / finest


@part_of_compiled
def _neighbours(bands: Bands, responses: Plane, peaks: Floats, index: int) -> tuple[float, ...]:
    """The neighbour is the peak whose ripples would be strongest here."""
    own, neighbour, ripple, crowd = peaks[index], peaks[index], 0.0, 0.0
    for place in range(len(peaks)):
        if place != index:
            other = peaks[place]
            ratio = other[STRENGTH] / own[STRENGTH]
            crowd += min(ratio, 1 / ratio) ** 2
            felt = ratio / (1 + ((other[X] - own[X]) / other[WIDTH] / _RIPPLE_REACH) ** 2)
            if felt > ripple:
                ripple, neighbour = felt, other
    if ripple == 0:
        return ALONE, ALONE, 1.0, 0.0, 0.0, 1.0, 0.0
    alike = responses[int(own[SCALE])]
    echo = depth_of(alike, _within(bands, 2 * neighbour[X] - own[X]))
    return (
        min(1 / ripple, ALONE),
        min(abs(neighbour[X] - own[X]) / neighbour[WIDTH], ALONE),
        own[WIDTH] / neighbour[WIDTH],
        _depth(bands, responses, neighbour)[1],
        echo / depth_of(alike, int(own[COLUMN])),
        own[STRENGTH] / peaks[0, STRENGTH],
        crowd,
    )


@part_of_compiled
def _fine(scale: int) -> int:
    """Return the scale of a blur a quarter as wide, which leaves the dip's shape as it is."""
    return max(scale - 4, 0)


@part_of_compiled
def _within(bands: Bands, column: float) -> int:
    return min(max(int(column + 0.5), MARGIN), len(bands.level) - MARGIN - 1)
