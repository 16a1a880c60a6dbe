"""Measuring each proposed hole: along rays from its centre, and against the cloud's bumps."""

import math

import numpy as np

from gaborscope.arrays import Floats, Plane
from gaborscope.features.cores.catalogue import COLUMNS, HOLE_FEATURES
from gaborscope.features.cores.cloud import OutlinedCloud
from gaborscope.features.cores.company import compare_holes
from gaborscope.features.cores.proposals import LEVEL, Proposals, X, Y
from gaborscope.features.cores.scales import Level
from gaborscope.jit import compiled, part_of_compiled

_RAYS = 12
_DIRECTIONS = np.array([(math.cos(a), math.sin(a)) for a in np.arange(_RAYS) * math.tau / _RAYS])
# In the hole's σ: where each ray is sampled. The rim is the highest of the first _TO_RIM.
_RADII, _TO_RIM = np.array([0.8, 1.5, 2.3, 3.2, 4.4, 6.0]), 4
# In a level's pixels: half the side of the square whose texture is the hole's own.
_NEARBY = 8
# As a share of the peak. It keeps a ratio finite where the cloud ends.
_THIN = 0.03
# Cores of any width in our range show in the first so many levels.
_CORE_LEVELS = 7
_FINER, _WIDER = COLUMNS["finer_response"], COLUMNS["wider_response"]
# On a slope the filter's peak lies uphill of the core. The way back, in σ, is this many times the
# lean of the hole's bottom: fitted by least squares to the phase of simulated clouds.
# Beyond so many σ the lean is that of a wall, down which the hole would slide.
_DOWNHILL, _FURTHEST = 1.1, 0.45


def measure_holes(cloud: OutlinedCloud, levels: list[Level], proposals: Proposals) -> Floats:
    """Return HOLE_FEATURES for each hole, and move each to its true centre."""
    holes, responses, textures = proposals
    rows = np.empty((len(holes), len(HOLE_FEATURES)))
    for index in {*holes[:, LEVEL].astype(int).tolist()}:
        finer, wider = max(index - 2, 0), min(index + 2, len(levels) - 1)
        for column, other in (_FINER, finer), (_WIDER, wider):
            _respond(holes, index, responses[other], levels[other].step, rows, column)
        plane, step, _ = levels[index]
        # Blurred by half the hole's σ, a core keeps most of its depth and loses most noise.
        sharp, sharp_step, _ = levels[finer] if index > 1 else (cloud.image, 1, 0.0)
        texture = textures[index]
        _measure_own(holes, index, sharp, sharp_step, plane, responses[index], step, texture, rows)
    _, large_bumps, large_holes, _ = textures[:_CORE_LEVELS].T
    excess = float((large_holes / large_bumps).max())
    compare_holes(holes, (cloud.aspect, cloud.radius, textures[0, 0], excess), rows)
    return rows


@part_of_compiled
def _at(plane: Plane, x: float, y: float) -> float:
    x, y = min(max(x, 0.0), plane.shape[1] - 1.001), min(max(y, 0.0), len(plane) - 1.001)
    left, top = np.uintp(x), np.uintp(y)
    right, bottom = left + np.uintp(1), top + np.uintp(1)
    near = plane[top, left] + (x - left) * (plane[top, right] - plane[top, left])
    far = plane[bottom, left] + (x - left) * (plane[bottom, right] - plane[bottom, left])
    return float(near + (y - top) * (far - near))


@part_of_compiled
def _roundness(plane: Plane, x: float, y: float, reach: float) -> float:
    """Return the weakest curvature over the strongest, between points this far from the centre."""
    twice, slant = 2 * _at(plane, x, y), reach / math.sqrt(2)
    xx = _at(plane, x - reach, y) + _at(plane, x + reach, y) - twice
    yy = _at(plane, x, y - reach) + _at(plane, x, y + reach) - twice
    up = _at(plane, x - slant, y - slant) + _at(plane, x + slant, y + slant) - twice
    down = _at(plane, x - slant, y + slant) + _at(plane, x + slant, y - slant) - twice
    mean, swing = (xx + yy + up + down) / 2, math.sqrt((xx - yy) ** 2 + (up - down) ** 2)
    return max((mean - swing) / max(mean + swing, 1e-6), -1.0)


@part_of_compiled
def _bumps_near(response: Plane, x: int, y: int) -> float:
    squares, count = np.float32(0), 0
    for row in range(max(y - _NEARBY, 0), min(y + _NEARBY + 1, len(response))):
        line = response[row, max(x - _NEARBY, 0) : x + _NEARBY + 1]
        count += len(line)
        for i in range(len(line)):
            bump = min(line[i], np.float32(0))
            squares += bump * bump
    return math.sqrt(squares / count) + 1e-4


@compiled
def _respond(
    holes: Floats, level: int, response: Plane, step: int, rows: Floats, column: int
) -> None:
    """Fill a column with another level's response at the holes of this level, over their own."""
    for index in range(len(holes)):
        if holes[index, LEVEL] == level:
            x, y, strength, _, _ = holes[index]
            rows[index, column] = _at(response, x / step, y / step) / strength


@part_of_compiled
def _lean(rays: Floats, ring: int) -> tuple[float, float]:
    """Return by how much a ring rises from its middle towards +x, and towards +y."""
    along_x = along_y = 0.0
    for ray in range(_RAYS):
        along_x += rays[ray, ring] * _DIRECTIONS[ray, 0]
        along_y += rays[ray, ring] * _DIRECTIONS[ray, 1]
    return 2 * along_x / _RAYS, 2 * along_y / _RAYS


@compiled
def _measure_own(
    holes: Floats,
    level: int,
    sharp: Plane,
    sharp_step: int,
    plane: Plane,
    response: Plane,
    step: int,
    texture: Floats,
    rows: Floats,
) -> None:
    """Fill the other OWN_FEATURES of the holes of this level, and centre them."""
    usual_bump, large_bump, large_hole, highest_bump = texture
    rays, means = np.empty((_RAYS, len(_RADII))), np.empty(len(_RADII))
    for index in range(len(holes)):
        if holes[index, LEVEL] != level:
            continue
        x, y, strength, sigma, _ = holes[index]
        centre = _at(sharp, x / sharp_step, y / sharp_step)
        for ring in range(len(_RADII)):
            means[ring], reach = 0.0, _RADII[ring] * sigma
            for ray in range(_RAYS):
                dx, dy = reach * _DIRECTIONS[ray, 0], reach * _DIRECTIONS[ray, 1]
                rays[ray, ring] = _at(sharp, (x + dx) / sharp_step, (y + dy) / sharp_step)
                means[ring] += rays[ray, ring] / _RAYS
        around = max((means[2] + means[3]) / 2, centre + _THIN, _THIN)
        drop = around - centre
        lowest_rim = valley = far_valley = thinnest = math.inf
        scatter = side_scatter = closed = 0.0
        ridge = _THIN
        for ray in range(_RAYS):
            across, rim = (ray + _RAYS // 2) % _RAYS, -math.inf
            for ring in range(_TO_RIM):
                rim = max(rim, rays[ray, ring])
            lowest_rim = min(lowest_rim, rim)
            closed += min(max((rim - centre) / drop, 0.0), 1.0) / _RAYS
            ends = max(rays[ray, 2], rays[ray, 3]), max(rays[across, 2], rays[across, 3])
            ridge = max(ridge, min(ends))
            side_scatter += ((rays[ray, 1] + rays[across, 1]) / 2 - means[1]) ** 2 / _RAYS
            valley = min(valley, (rays[ray, 2] + rays[across, 2]) / 2)
            far = rays[ray, 3] + rays[across, 3] + rays[ray, 4] + rays[across, 4]
            far_valley = min(far_valley, far / 4)
            thinnest = min(thinnest, (rays[ray, 4] + rays[ray, 5]) / 2)
            scatter += ((rays[ray, 2] + rays[across, 2]) / 2 - means[2]) ** 2 / _RAYS
        half, inner, below, ring = centre + drop / 2, 0.0, centre, 0
        while ring < _TO_RIM - 1 and means[ring] < half:
            inner, below, ring = _RADII[ring], means[ring], ring + 1
        share = min((half - below) / max(means[ring] - below, 1e-6), 1.0)
        outside = max((means[4] + means[5]) / 2, _THIN)
        row = rows[index]
        row[0] = 2 * sigma * (inner + share * (_RADII[ring] - inner))
        row[1] = min(drop / around, 1.5)
        row[2] = strength / around
        row[3] = centre
        row[4] = around
        row[5] = _roundness(plane, x / step, y / step, 1.2 * sigma / step)
        row[6] = _roundness(plane, x / step, y / step, 2.8 * sigma / step)
        row[7] = (lowest_rim - centre) / drop
        row[8] = (valley - centre) / drop
        row[9] = (far_valley - centre) / drop
        row[10] = math.sqrt(scatter) / drop
        row[11] = (max(means[1], means[2]) - min(means[3], means[4], means[5])) / drop
        row[12] = 1 - centre / outside
        row[13] = thinnest / around
        row[14] = strength / usual_bump
        row[15] = strength / _bumps_near(response, int(x / step + 0.5), int(y / step + 0.5))
        row[16] = large_hole / large_bump
        row[17] = usual_bump
        row[18] = (means[0] - centre) / drop
        row[19] = strength / highest_bump
        row[20] = strength / math.sqrt(around) / highest_bump
        row[21] = closed
        row[22] = 1 - centre / ridge
        row[23] = math.hypot(*_lean(rays, 3)) / around
        row[24] = math.sqrt(side_scatter) / drop
        lean_x, lean_y = _lean(rays, 0)
        back = sigma * min(_DOWNHILL / drop, _FURTHEST / (math.hypot(lean_x, lean_y) + 1e-9))
        holes[index, X], holes[index, Y] = x - back * lean_x, y - back * lean_y
