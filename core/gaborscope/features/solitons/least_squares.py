"""Bounded Levenberg-Marquardt fits of the three curves that describe a shot.

A shot needs seven small fits, and a library call for each would take most of a request.
"""

import math

import numpy as np

from gaborscope.arrays import Floats
from gaborscope.jit import compiled, part_of_compiled

CLOUD, PROFILE, HAT = range(3)

_MOST_STEPS = 200
# Marquardt's damping: at first, after a failed step at least, and where the fit gives up.
_FIRST_DAMPING, _LEAST_DAMPING, _MOST_DAMPING = 0.03, 1e-3, 1e6
# In widths. Beyond this a hat is under a ten-millionth of its depth.
_HAT_REACH = 6.5


@part_of_compiled
def _cloud(p: Floats, points: Floats, out: Floats) -> None:
    """peak · max(1 − xx·dx² − 2·xy·dx·dy − yy·dy², 0)^(3/2) + offset."""
    peak, x, y, xx, xy, yy, offset = p[0], p[1], p[2], p[3], p[4], p[5], p[6]
    for i in range(points.shape[1]):
        dx, dy = points[0, i] - x, points[1, i] - y
        inside = max(1 - xx * dx * dx - 2 * xy * dx * dy - yy * dy * dy, 0.0)
        root = math.sqrt(inside)
        slope = 1.5 * peak * root
        out[0, i] = inside * root
        out[1, i] = 2 * slope * (xx * dx + xy * dy)
        out[2, i] = 2 * slope * (yy * dy + xy * dx)
        out[3, i] = -slope * dx * dx
        out[4, i] = -2 * slope * dx * dy
        out[5, i] = -slope * dy * dy
        out[6, i] = 1.0
        out[7, i] = peak * inside * root + offset


@part_of_compiled
def _profile(p: Floats, points: Floats, out: Floats) -> None:
    """height · max(1 − ((x − centre)/radius)², 0)² + offset."""
    height, centre, radius, offset = p[0], p[1], p[2], p[3]
    for i in range(points.shape[1]):
        u = (points[0, i] - centre) / radius
        inside = max(1 - u * u, 0.0)
        out[0, i] = inside * inside
        out[1, i] = 4 * height * inside * u / radius
        out[2, i] = 4 * height * inside * u * u / radius
        out[3, i] = 1.0
        out[4, i] = height * inside * inside + offset


@part_of_compiled
def _hat(p: Floats, points: Floats, out: Floats) -> None:
    """−e^A (1 − ((c − 82)/82)²)² (1 − e^a u² + b u) e^(−u²/2) + offset, with u = (x − c)/σ."""
    centre, width, shoulder, skew, offset = p[1], p[2], math.exp(p[3]), p[4], p[5]
    across = (centre - 82) / 82
    amplitude = -math.exp(p[0]) * (1 - across * across) ** 2
    taper_slope = -4 * across / 82 / (1 - across * across)
    for i in range(points.shape[1]):
        u = (points[0, i] - centre) / width
        bell = amplitude * math.exp(-u * u / 2) if abs(u) < _HAT_REACH else 0.0
        dip = (1 - shoulder * u * u + skew * u) * bell
        slope = (skew - 2 * shoulder * u) * bell - u * dip
        out[0, i] = dip
        out[1, i] = taper_slope * dip - slope / width
        out[2, i] = -slope * u / width
        out[3, i] = -shoulder * u * u * bell
        out[4, i] = u * bell
        out[5, i] = 1.0
        out[6, i] = dip + offset


@compiled
def evaluate(curve: int, parameters: Floats, points: Floats, out: Floats) -> None:
    """Fill `out` with one row of derivatives a parameter, then the curve's values."""
    if curve == CLOUD:
        _cloud(parameters, points, out)
    elif curve == PROFILE:
        _profile(parameters, points, out)
    else:
        _hat(parameters, points, out)


@part_of_compiled
def _subtract_from(data: Floats, rows: Floats) -> float:
    """Replace the last row's values by the residuals, and return their sum of squares."""
    last, total = len(rows) - 1, 0.0
    for i in range(len(data)):
        rows[last, i] = data[i] - rows[last, i]
        total += rows[last, i] * rows[last, i]
    return total


@part_of_compiled
def _normal_equations(rows: Floats, out: Floats) -> None:
    for j in range(len(out)):
        for k in range(j, len(rows)):
            total = 0.0
            for i in range(rows.shape[1]):
                total += rows[j, i] * rows[k, i]
            out[j, k] = total


@part_of_compiled
def _damped_step(normal: Floats, diagonal: Floats, work: Floats, step: Floats) -> None:
    """Solve the upper triangle of `normal`, whose last column is the right-hand side."""
    count = len(step)
    for j in range(count):
        for k in range(j, count + 1):
            work[j, k] = normal[j, k]
        work[j, j] += diagonal[j]
    for j in range(count):
        for below in range(j + 1, count):
            factor = work[j, below] / work[j, j]
            for k in range(below, count + 1):
                work[below, k] -= factor * work[j, k]
    for j in range(count - 1, -1, -1):
        total = work[j, count]
        for k in range(j + 1, count):
            total -= work[j, k] * step[k]
        step[j] = total / work[j, j]


@part_of_compiled
def fit(
    curve: int, table: Floats, points: Floats, data: Floats, tolerance: float
) -> tuple[Floats, Floats]:
    """Return the best parameters and the residuals.

    `table` has a row (start, lowest, highest) for each parameter, and `points` a row for each
    coordinate. The fit ends when a step gains less than `tolerance` of the sum of squares.
    """
    count = len(table)
    best, trial, step = np.empty(count), np.empty(count), np.empty(count)
    scale, diagonal = np.empty(count), np.empty(count)
    normal, work = np.empty((count, count + 1)), np.empty((count, count + 1))
    rows, trial_rows = np.empty((count + 1, len(data))), np.empty((count + 1, len(data)))
    for j in range(count):
        trial[j] = min(max(table[j, 0], table[j, 1]), table[j, 2])
        scale[j] = 1e-30
    cost, damping = math.inf, _FIRST_DAMPING
    for attempt in range(_MOST_STEPS):
        evaluate(curve, trial, points, trial_rows)
        trial_cost = _subtract_from(data, trial_rows)
        gain = cost - trial_cost
        if gain >= 0 or attempt == 0:
            best, trial, rows, trial_rows, cost = trial, best, trial_rows, rows, trial_cost
            if not gain > tolerance * cost:
                break
            _normal_equations(rows, normal)
            damping /= 3
        else:
            damping = max(damping * 5, _LEAST_DAMPING)
            if damping > _MOST_DAMPING:
                break
        for j in range(count):
            scale[j] = max(scale[j], normal[j, j])
            pull = normal[j, count]
            held = (best[j] <= table[j, 1] and pull < 0) or (best[j] >= table[j, 2] and pull > 0)
            diagonal[j] = scale[j] * (1e20 if held else damping)
        _damped_step(normal, diagonal, work, step)
        for j in range(count):
            trial[j] = min(max(best[j] + step[j], table[j, 1]), table[j, 2])
    return best, rows[count]
