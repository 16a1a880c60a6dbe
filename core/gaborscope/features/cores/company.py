"""Comparing each hole with the cloud's others. Its cores are alike, so clear ones vouch for more.

The ramps and kernels here only weigh means and counts. The detector says what those are worth.
"""

import math

import numpy as np

from gaborscope.arrays import Floats
from gaborscope.features.cores.catalogue import COLUMNS, DEPTH, OWN_FEATURES, WIDTH
from gaborscope.features.cores.proposals import STRENGTH, X, Y
from gaborscope.jit import compiled, part_of_compiled

_FIRST = len(OWN_FEATURES)
_CONTRAST, _SURROUND = COLUMNS["hole_contrast"], COLUMNS["hole_surround"]
_ROUNDNESS, _CLOSURE = COLUMNS["hole_roundness"], COLUMNS["rim_closure"]
_PROMINENCE, _LOCAL_PROMINENCE = COLUMNS["hole_prominence"], COLUMNS["local_prominence"]
_EXCESS, _LEAD = COLUMNS["hole_excess"], COLUMNS["hole_lead"]


@part_of_compiled
def _ramp(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0.0), 1.0)


@compiled
def compare_holes(holes: Floats, of_cloud: tuple[float, float, float, float], rows: Floats) -> None:
    """Fill COMPANY_FEATURES. `of_cloud` has the cloud's aspect, radius, grain and excess."""
    count = len(holes)
    # Rows of single precision let the inner loop use vector instructions.
    facts = np.empty((12, count), np.float32)
    x, y, width, strength, contrast = facts[0], facts[1], facts[2], facts[3], facts[4]
    closed, clear, leading, roundness, prominence = facts[5], facts[6], facts[7], facts[8], facts[9]
    response, smallness = facts[10], facts[11]
    # Weighted sums of the depth, width and strength of the clearest holes.
    total = usual_depth = usual_width = usual_strength = 0.0
    for i in range(count):
        row = rows[i]
        x[i], y[i], width[i] = holes[i, X], holes[i, Y], math.log(row[WIDTH])
        strength[i] = math.log(row[_CONTRAST] * math.sqrt(row[_SURROUND]))
        contrast[i], roundness[i] = row[_CONTRAST], row[_ROUNDNESS]
        closed[i] = _ramp(row[_CLOSURE], 0, 0.5) * _ramp(row[_SURROUND], 0, 0.33)
        # The middle of a ring is the clearest hole of all, and vouches for nothing.
        closed[i] *= _ramp(row[WIDTH] / of_cloud[1], 0.5, 0.35)
        response[i], smallness[i] = holes[i, STRENGTH], 1 / row[WIDTH] ** 2
        clear[i] = (closed[i] * _ramp(row[_PROMINENCE], 4, 9) * _ramp(row[DEPTH], 0.2, 0.6)) ** 2
        leading[i], prominence[i] = _ramp(row[_LEAD], 0.83, 1.17), row[_LOCAL_PROMINENCE]
        weight = closed[i] * _ramp(row[_LOCAL_PROMINENCE], 0, 12) ** 4 + 1e-7
        total += weight
        usual_depth += weight * row[DEPTH]
        usual_width += weight * width[i]
        usual_strength += weight * strength[i]
    zero, one = np.float32(0), np.float32(1)
    for i in range(count):
        others = gaps = contrasts = alike = near = leaders = stronger = zero
        twins = roundnesses = prominences = shadow = zero
        reach = np.float32((6 * rows[i, WIDTH]) ** 2)
        for j in range(count):
            other = np.float32(j != i)
            share, gap, gain = other * clear[j], width[j] - width[i], strength[j] - strength[i]
            others += share
            gaps += share * gap
            contrasts += share * contrast[j]
            as_wide = max(one - np.float32(4) * gap * gap, zero)
            alike += share * as_wide
            apart = (x[j] - x[i]) * (x[j] - x[i]) + (y[j] - y[i]) * (y[j] - y[i])
            near += share * np.float32(apart < reach)
            shadow += other * response[j] * max(one - apart * smallness[j], zero)
            leaders += other * leading[j] * as_wide
            stronger += closed[j] * as_wide * np.float32(gain > 0)
            as_strong = max(one - np.float32(6) * gain * gain, zero)
            twin = other * closed[j] * as_wide * as_strong + (one - other)
            twins += twin
            roundnesses += twin * roundness[j]
            prominences += twin * prominence[j]
        own, row = rows[i], rows[i, _FIRST:]
        row[0] = own[WIDTH] / of_cloud[1]
        row[1], row[2], row[3], row[4] = of_cloud
        # With no clear hole beside it, a hole is compared with itself.
        row[5] = math.exp(-gaps / (others + 0.05))
        row[6] = contrast[i] * (others + 0.05) / (contrasts + 0.05 * contrast[i])
        row[7], row[8], row[9], row[10] = alike, near, leaders, stronger
        row[11], row[12], row[13] = twins, roundnesses / twins, prominences / twins
        row[14], row[15] = usual_depth / total, own[DEPTH] * total / usual_depth
        weaker = max(usual_strength / total - strength[i], 0.0)
        row[16] = math.hypot(usual_width / total - width[i], weaker)
        row[17] = own[DEPTH] * max(own[_LEAD], own[_EXCESS])
        row[18] = shadow / response[i]
