"""Pancakes, boxes and rings, whose vortices are seen end on. The units are those of `trap`."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from gaborscope.arrays import Array, Floats
from gaborscope_training.simulation.condensate import Gas

SHAPES = {"pancake": 0.45, "disc": 0.2, "box": 0.23, "ring": 0.12}
# Higher walls would turn the phase by more than the solver's step allows.
_HIGHEST_WALL = 4.0
# The empty space around the cloud, into which it may fly.
_MARGIN = 9.0


@dataclass(frozen=True)
class FlatTrap:
    """`aspect` is the radius along y over that along x. `hole` is a ring's inner radius, in radii.

    The potential rises as the distance to the power `steepness`, and `squareness` gives corners.
    """

    radius: float
    aspect: float = 1.0
    steepness: float = 2.0
    squareness: float = 2.0
    hole: float = 0.0
    tilt: float = 0.0

    @classmethod
    def draw(cls, radius: float, random: Generator) -> Self:
        shape = random.choice([*SHAPES], p=[*SHAPES.values()])
        aspect = min(random.uniform(0.55, 1.4), 1.0)
        if shape == "pancake":
            return cls(radius, aspect)
        steepness, tilt = random.uniform(5, 30), random.normal(0, 0.12)
        if shape == "ring":
            return cls(max(radius, 30), 1.0, steepness / 2, 2.0, random.uniform(0.3, 0.7), tilt)
        squareness = random.uniform(5, 20) if shape == "box" else 2.0
        return cls(radius, aspect, steepness, squareness, 0.0, tilt)

    def distance(self, x: Array, y: Array) -> Floats:
        """Return how far out a point is: 0 in the middle of the atoms, and 1 at their edge."""
        along, across = np.abs(x / self.radius), np.abs(y / (self.radius * self.aspect))
        out: Floats = (along**self.squareness + across**self.squareness) ** (1 / self.squareness)
        return np.abs(2 * out - 1 - self.hole) / (1 - self.hole) if self.hole else out


class FlatGas(Gas):
    def __init__(self, trap: FlatTrap, power: float) -> None:
        super().__init__(1.08 * trap.radius * np.array([1, trap.aspect]) + _MARGIN, power)
        self.trap, (x, y) = trap, self.axes
        self.distance = trap.distance(x.astype(float), y.astype(float))
        potential = self.distance**trap.steepness + trap.tilt * x / trap.radius
        self.potential = np.minimum(potential, _HIGHEST_WALL).astype(np.float32)

    def release(self, wave: Array, flight: float, tightness: float) -> Array:
        """The cloud bursts along the probe beam, where its trap had the frequency `tightness`."""

        def expansion(times: Floats) -> Floats:
            return np.column_stack([np.ones((len(times), 2)), np.hypot(1, tightness * times)])

        return self.fly(wave, flight, expansion)

    def ripples(self, wavenumber: float, random: Generator) -> Array:
        """Return a random field of unit variance, with waves of about this wavenumber."""
        size = np.hypot(*self.waves) / wavenumber
        spectrum = size * np.exp(-(size ** random.uniform(1, 2.5)))
        turns = np.exp(1j * random.uniform(0, math.tau, size.shape))
        field: Array = np.fft.ifft2(spectrum * turns).real
        field /= field.std()
        return field.astype(np.float32)

    def plane_waves(self, wavenumber: float, random: Generator) -> Array:
        """Like `ripples`, but of so few waves that their troughs may lie in rows, as cores do."""
        (x, y), count = self.axes, random.integers(2, 13)
        sizes = wavenumber * random.lognormal(0, 0.4, (count, 1, 1))
        towards, phases = random.uniform(0, math.tau, (2, count, 1, 1))
        turns = sizes * (x * np.cos(towards) + y * np.sin(towards)) + phases
        field: Array = np.cos(turns.astype(np.float32)).sum(axis=0) * math.sqrt(2 / count)
        return field
