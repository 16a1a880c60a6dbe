"""Flat condensates with vortices of both signs and with sound. Their truth is the phase."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from gaborscope.arrays import Array, Floats, Plane
from gaborscope_training.simulation.condensate import SPACING, windings
from gaborscope_training.simulation.flat_traps import FlatGas, FlatTrap
from gaborscope_training.simulation.trap import between

# In the simulator's units: the full width at half depth of a core in the trap, and the distance
# at which two vortices are imprinted. Closer ones of opposite sign annihilate.
CORE_WIDTH, _APART = 2.4, 7.5
# Of the way to the edge: where vortices are imprinted, and where the phase is still meaningful.
_FURTHEST, _DENSE = 0.82, 0.97
_COOLING, _HOLDS, _LONGEST_FLIGHT = 3.0, (3.0, 14.0), 9.0
# The root mean square share of the density that sound moves, and its wavenumber.
SOUND, _WAVENUMBERS = (0.01, 0.14), (0.08, 0.55)
# Of a drawn cloud: its widest cores, in radii, and the most that its walls wander, in our units.
_WIDEST, _ROUGHEST = 0.27, 1.0
# The power at which a drawn core's tail falls: 1 is a vortex in the trap, and 20 nearly a Gaussian.
_TAILS = (1.0, 20.0)


@dataclass(frozen=True)
class FlatCloud:
    """`density` and the `smooth` cloud without cores or sound are on the solver's grid.

    `cores` has a row of x and y for each, from the centre. `width` is their full width.
    """

    trap: FlatTrap
    density: Plane
    smooth: Plane
    cores: Floats
    width: float


def stirred(trap: FlatTrap, count: int, sound: float, random: Generator) -> FlatCloud:
    """Imprint up to `count` vortices and some sound, hold the cloud, and perhaps release it."""
    gas = FlatGas(trap, random.choice([1.0, 2 / 3]))
    flight = max(random.uniform(-0.7, 1) * _LONGEST_FLIGHT, 0.0)
    # A free core spreads as the root of the time, which adds to its width in the trap.
    width = math.sqrt(CORE_WIDTH**2 + 2.5 * flight)
    places, signs = _arrangement(trap, count, max(_APART, 2.2 * width), random)
    wave = gas.ground.copy()
    if count:
        wave = gas.cool(wave * _vortex_factor(gas, places, signs), _COOLING)
    ripples = gas.ripples(between(*_WAVENUMBERS, random), random)
    # A wave's slope is its flow, which moves as much of the density. Flight adds to short waves.
    slope = math.hypot(*map(np.std, np.gradient(ripples, SPACING)))
    amplitude = math.sqrt(2) * sound / slope / math.hypot(1, 0.5 * flight * slope)
    wave *= np.exp(1j * amplitude * ripples)
    wave = gas.hold(wave, random.uniform(*_HOLDS))
    tightness = random.uniform(0.6, 2.0)
    wave, smooth = (gas.release(one, flight, tightness) for one in (wave, gas.ground))
    return FlatCloud(trap, np.abs(wave) ** 2, np.abs(smooth) ** 2, _zeros(gas, wave), width)


def drawn(trap: FlatTrap, count: int, sound: float, lattice: bool, random: Generator) -> FlatCloud:
    """Draw cores by a formula. A lattice turns faster than the solver's grid can follow."""
    gas = FlatGas(trap, random.choice([1.0, 2 / 3]))
    if lattice:
        spacing = max(trap.radius * math.sqrt(3.6 * trap.aspect / max(count, 1)), 6.0)
        places, width = _lattice(trap, spacing, random), spacing * random.uniform(0.18, 0.5)
    else:
        width = between(CORE_WIDTH, max(_WIDEST * trap.radius, CORE_WIDTH), random)
        places, _ = _arrangement(trap, count, random.uniform(1.5, 2.5) * width, random)
    # Speckle in the trap's light puts notches into a wall.
    roughness = max(random.uniform(-1, 1), 0) * _ROUGHEST * (trap.steepness - 2) / trap.radius
    walls = gas.potential * np.exp(roughness * gas.ripples(between(*_WAVENUMBERS, random), random))
    smooth = np.maximum(1 - walls, 0) ** between(1, 2.5, random)
    waves = gas.plane_waves if random.random() < 0.3 else gas.ripples
    density = smooth * (1 + sound * waves(between(*_WAVENUMBERS, random), random))
    (x, y), power, unevenness = gas.axes, between(*_TAILS, random), random.uniform(0, 0.3)
    for place in places.tolist():
        half = width / 2 * random.lognormal(0, 0.4 * unevenness)
        squared = ((x - place[0]) / half) ** 2 + ((y - place[1]) / half) ** 2
        hole = np.exp(-np.minimum(power * np.log1p(squared * (2 ** (1 / power) - 1)), 30))
        density *= 1 - (1 - random.uniform(0, unevenness)) * hole
    return FlatCloud(trap, density, smooth, places, width)


def _arrangement(
    trap: FlatTrap, count: int, apart: float, random: Generator
) -> tuple[Floats, Floats]:
    """Return places and signs: at random, or in two clusters of one sign each. Some may not fit."""
    tries = random.uniform(-1, 1, (60 * count, 2)) * trap.radius
    signs = random.choice([-1.0, 1.0], len(tries))
    if count <= 24 and random.random() < 0.25:
        spread = random.normal(0, apart * math.sqrt(count) / 3, tries.shape)
        tries = spread + signs[:, np.newaxis] * random.normal(0, 0.3 * trap.radius, 2)
    kept: list[int] = []
    for index in np.flatnonzero(trap.distance(*tries.T) < _FURTHEST).tolist():
        if len(kept) < count and (np.hypot(*(tries[kept] - tries[index]).T) > apart).all():
            kept.append(index)
    return tries[kept], signs[kept]


def _lattice(trap: FlatTrap, spacing: float, random: Generator) -> Floats:
    steps = np.arange(-(reach := int(2 * trap.radius / spacing) + 1), reach + 1)
    sites = (steps + steps[:, np.newaxis] * np.exp(1j * math.pi / 3)).ravel()
    sites = (sites + complex(*random.random(2))) * np.exp(1j * random.uniform(0, math.tau))
    places = np.column_stack([sites.real, sites.imag])
    places = spacing * random.normal(places, random.uniform(0, 0.08))
    inside: Floats = places[trap.distance(*places.T) < 1]
    return inside


def _vortex_factor(gas: FlatGas, places: Floats, signs: Floats) -> Array:
    (x, y), factor = gas.axes, np.ones(gas.potential.shape, np.complex64)
    for (core_x, core_y), sign in zip(places.tolist(), signs.tolist(), strict=True):
        offset = (x - core_x) + np.complex64(1j * sign) * (y - core_y)
        factor *= offset / np.sqrt(offset.real**2 + offset.imag**2 + 1)
    return factor


def _zeros(gas: FlatGas, wave: Array) -> Floats:
    """Return where the phase winds. Within such a cell the wave is taken to be linear."""
    rows, columns = np.nonzero(windings(wave) * (gas.distance[1:, 1:] < _DENSE))
    a, b, c, d = (wave[rows + down, columns + right] for down in (0, 1) for right in (0, 1))
    middle, along_x, along_y = (a + b + c + d) / 4, (b + d - a - c) / 2, (c + d - a - b) / 2
    area = (along_x.conj() * along_y).imag
    offsets = np.array([(along_y.conj() * middle).imag, (middle.conj() * along_x).imag]) / area
    corners = np.array([gas.axes[0][columns], gas.axes[1][rows, 0]], float)
    places: Floats = (corners + SPACING * (0.5 + offsets.clip(-0.5, 0.5))).T
    return places
