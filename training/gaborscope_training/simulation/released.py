"""Solitons, solitonic vortices and sound, imprinted on a condensate that is then released."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from gaborscope.arrays import Array, Floats, Plane
from gaborscope.errors import InvalidInputError
from gaborscope_training.simulation.condensate import SPACING, Condensate, windings
from gaborscope_training.simulation.trap import Trap

# Of the speed of sound. A faster soliton is under a fifth deep, and is sound in all but name.
_FASTEST = 0.9
# In radii: how far from the centre along the cigar, and from its axis for a vortex.
_FURTHEST_ALONG, _FURTHEST_ACROSS = 0.62, 0.55
# In dip widths: the dense cloud that is left beyond a dip. With less, it is just a shorter cloud.
_BEYOND = 2.2
# In dip widths: when they are imprinted, and after the flight. Closer dips merge into one.
_APART, _STILL_APART = 3.2, 2.4
# The σ of the hat that suits a released dip, in dip widths.
SIGMA = 0.7
# In the simulator's unit of time. Held much longer, a soliton snakes into vortices.
_COOLING, _HOLDS = 2.5, (1.0, 8.0)
# The sound's largest amplitude. In flight it moves 5% of the density, and at most about 18%.
_LOUDEST = 0.3
# Beyond this share of the radius the phase winds at random, for lack of atoms.
_DENSE = 0.85


class Truth(NamedTuple):
    """One excitation. `variant` is a vortex's sense of flow, or empty. `width` is its σ."""

    label: str
    variant: str
    x: float
    y: float
    width: float = 0.0


def spaced_positions(count: int, reach: float, apart: float, random: np.random.Generator) -> Floats:
    """Return rising positions within ±`reach`, drawn evenly from all that keep `apart`."""
    slack = 2 * reach - (count - 1) * apart
    return np.sort(random.uniform(0, slack, count)) + apart * np.arange(count) - reach


class _Imprint(NamedTuple):
    """A soliton moves at `speed`. A vortex has a `sign`, which is 0 for a soliton."""

    x: float
    y: float
    speed: float
    sign: int


@dataclass(frozen=True)
class Released:
    """A column density of about 1 at the centre, on a grid of `steps` (x, y) in its own radii.

    `aspect` is the radius across the cigar over that along it. `truths` are in radii.
    """

    density: Plane
    steps: tuple[float, float]
    aspect: float
    dip_width: float
    truths: tuple[Truth, ...]

    def at(self, x: Floats, y: Floats) -> Floats:
        """Return the density at offsets from the centre, in radii."""
        rows, columns = self.density.shape
        places = y / self.steps[1] + (rows - 1) / 2, x / self.steps[0] + (columns - 1) / 2
        values: Floats = ndimage.map_coordinates(
            self.density, np.broadcast_arrays(*places), order=1
        )
        return values


def room_for(condensate: Condensate) -> int:
    """Return how many excitations fit into the cloud, with space to choose their places."""
    trap = condensate.trap
    return 1 + int(1.5 * _reach(trap) / (_APART * trap.dip_width))


def _reach(trap: Trap) -> float:
    length = float(trap.radii[0])
    return min(_FURTHEST_ALONG * length, _DENSE * length - _BEYOND * trap.dip_width)


def release(
    condensate: Condensate, kinds: Sequence[str], random: np.random.Generator, tries: int = 1000
) -> Released:
    """Return a cloud that holds one `soliton` or `vortex` for each of `kinds`, by its phase.

    Excitations that merge or decay are drawn again. After so many `tries`, one is left out.
    """
    trap = condensate.trap
    for _ in range(tries):
        hold = random.uniform(*_HOLDS)
        # Sound runs along a cigar at 1/√2, and stops once the cloud starts to expand.
        drift = (hold + min(1 / trap.frequencies[1], trap.flight)) / math.sqrt(2)
        imprints = _draw_imprints(condensate, kinds, drift, random)
        wave = condensate.hold(_imprinted(condensate, imprints, random), hold)
        signs = [sign for _, _, sign in _vortices(condensate, wave)]
        if signs != [imprint.sign for imprint in imprints if imprint.sign]:
            continue
        wave = condensate.release(wave)
        truths = tuple(_truth(condensate, wave, imprint, drift) for imprint in imprints)
        gaps = np.diff([truth.x for truth in truths]) * trap.radii[0] / trap.dip_width
        if (gaps > _STILL_APART).all():
            break
    else:
        if not kinds:
            raise InvalidInputError("The simulated cloud is unstable. Check the trap's values.")
        return release(condensate, kinds[1:], random, tries)
    density = _column_density(wave) / _column_density(condensate.ground).max()
    length, width, _ = trap.radii.tolist()
    aspect = float(trap.released_radii[1] / trap.released_radii[0])
    steps = SPACING / length, SPACING / width
    return Released(density, steps, aspect, trap.dip_width / length, truths)


def _draw_imprints(
    condensate: Condensate, kinds: Sequence[str], drift: float, random: np.random.Generator
) -> list[_Imprint]:
    """`drift` is how far sound goes before the picture. A soliton starts back by its share."""
    trap = condensate.trap
    length, width, _ = trap.radii
    places = spaced_positions(len(kinds), _reach(trap), _APART * trap.dip_width, random)
    imprints = []
    for kind, x in zip(kinds, places, strict=True):
        if kind == "soliton":
            speed = random.uniform(-_FASTEST, _FASTEST)
            imprints.append(_Imprint(x - speed * drift, 0.0, speed, 0))
        else:
            y = random.uniform(-1, 1) * _FURTHEST_ACROSS * width * math.sqrt(1 - (x / length) ** 2)
            imprints.append(_Imprint(x, y, 0.0, int(random.choice((-1, 1)))))
    return imprints


def _imprinted(
    condensate: Condensate, imprints: list[_Imprint], random: np.random.Generator
) -> Array:
    x, y, *_ = condensate.axes
    wave = condensate.ground.copy()
    if vortices := [imprint for imprint in imprints if imprint.sign]:
        for vortex in vortices:
            wave *= _vortex(condensate, vortex)
        wave = condensate.cool(wave, _COOLING)
    for soliton in (imprint for imprint in imprints if not imprint.sign):
        depth = math.sqrt(1 - soliton.speed**2)
        local_speed = condensate.sound_speed[..., [np.abs(x - soliton.x).argmin()]]
        wave *= 1j * soliton.speed + depth * np.tanh(depth * local_speed * (x - soliton.x))
    wave *= np.exp(1j * _sound(condensate, x, y, random))
    return wave


def _vortex(condensate: Condensate, vortex: _Imprint) -> Array:
    """Return a vortex with its mirror images in a channel, whose two ends differ in phase."""
    x, y, *_ = condensate.axes
    length, width, _ = condensate.trap.radii
    wall = width * math.sqrt(1 - (vortex.x / length) ** 2) + 1
    along = np.clip(x - vortex.x, -8 * wall, 8 * wall)
    own, image = (
        np.sinh(math.pi / (4 * wall) * (along + 1j * (y - row)))
        for row in (vortex.y, 2 * wall - vortex.y)
    )
    core = np.tanh(np.hypot(along, y - vortex.y) / 2)
    factor: Array = core * np.exp(1j * vortex.sign * np.angle(own * image.conj()))
    return factor


def _sound(condensate: Condensate, x: Array, y: Array, random: np.random.Generator) -> Array:
    """Return the phase of a few long waves, each scaled by the density that it will move."""
    trap, count = condensate.trap, 4
    length, width, _ = trap.radii
    loudness, phase = random.uniform(0, _LOUDEST), np.zeros_like(x * y)
    for _ in range(count):
        along = random.uniform(2, 14) / length
        across = random.normal(0, 0.8) / width
        moved = along**2 * trap.dip_width**2 + along + across**2 / trap.frequencies[1]
        waves = np.cos(along * x + random.uniform(0, math.tau)) * np.cos(
            across * y + random.uniform(0, math.tau)
        )
        phase += loudness / math.sqrt(count) / moved * waves
    return phase


def _vortices(condensate: Condensate, wave: Array) -> list[tuple[float, float, int]]:
    """Return the x, y and sign of each vortex in the dense part of the middle plane, by x."""
    x, y = (axis.ravel()[1:] - SPACING / 2 for axis in condensate.axes[:2])
    length, width, _ = condensate.trap.radii
    turns = windings(wave if wave.ndim == 2 else wave[len(wave) // 2])
    turns *= np.hypot(x / length, y[:, np.newaxis] / width) < _DENSE
    cells = zip(*np.nonzero(turns), strict=True)
    return sorted((float(x[column]), float(y[row]), turns[row, column]) for row, column in cells)


def _truth(condensate: Condensate, wave: Array, imprint: _Imprint, drift: float) -> Truth:
    """Say where the excitation is after the flight, during which it has moved on a little."""
    trap, x = condensate.trap, condensate.axes[0]
    length, width, _ = trap.radii
    flown, smooth = (_column_density(one).sum(axis=0) for one in (wave, condensate.ground))
    left = ndimage.gaussian_filter1d(flown / (smooth + 1e-6), 0.2 * trap.dip_width / SPACING)
    near = np.abs(x - imprint.x - imprint.speed * drift) < _STILL_APART / 2 * trap.dip_width
    place = float(x[np.where(near, left, np.inf).argmin()])
    sigma = SIGMA * trap.dip_width / length
    if not imprint.sign:
        return Truth("soliton", "", place / length, 0.0, sigma)
    cores = [(x, y) for x, y, sign in _vortices(condensate, wave) if sign == imprint.sign]
    cores = [core for core in cores if abs(core[0] - place) < trap.dip_width]
    core_x, core_y = min(cores, key=lambda c: abs(c[1] - imprint.y), default=(place, imprint.y))
    sense = "counterclockwise" if imprint.sign > 0 else "clockwise"
    return Truth("vortex", sense, core_x / length, core_y / width, sigma)


def _column_density(wave: Array) -> Plane:
    density: Plane = np.abs(wave) ** 2
    return density if density.ndim == 2 else density.sum(axis=0)
