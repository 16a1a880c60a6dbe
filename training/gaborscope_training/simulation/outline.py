"""The ways in which a cloud is not quite a parabola. None of them is an excitation."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from gaborscope.arrays import Floats


def any_sound(random: np.random.Generator) -> tuple[tuple[float, float, float], ...]:
    """Return a few waves, each of which moves up to 8% of the density."""
    loudness, uniform = random.uniform(0, 0.08), random.uniform
    return tuple((uniform(0, loudness), uniform(2, 16), uniform(0, math.tau)) for _ in range(3))


class Hole(NamedTuple):
    """A round hole with no shoulders, as a speck or a beam leaves it. Lengths are in radii."""

    x: float
    y: float
    width_x: float
    width_y: float
    depth: float


@dataclass(frozen=True)
class Gap:
    """A barrier's gap, in radii. Atoms pile up against its denser side, the sign of `step`."""

    position: float
    width: float
    depth: float
    steepness: float
    step: float
    pile: float

    @classmethod
    def draw(cls, aspect: float, random: np.random.Generator) -> Self:
        """A gap is wide beside the cloud's thickness, as no soliton is."""
        width = min(aspect * random.uniform(0.25, 0.75), max(0.12, 0.25 * aspect))
        return cls(
            position=random.uniform(-0.45, 0.45),
            width=width,
            depth=min(random.uniform(0.65, 1.2), 1.0),
            steepness=random.uniform(2, 5),
            step=random.uniform(-0.45, 0.45),
            pile=max(random.uniform(-0.5, 1.2), 0.0),
        )

    def factor(self, x: Floats) -> Floats:
        u = (x - self.position) / self.width
        pile = self.pile * np.exp(-((u - math.copysign(1.9, self.step)) ** 2))
        hole = self.depth * np.exp(-(np.abs(u) ** self.steepness) / 2)
        factor: Floats = (1 - hole) * (1 + self.step * np.tanh(u) + pile)
        return factor


@dataclass(frozen=True)
class Outline:
    """Lengths are in radii. The defaults are the Thomas-Fermi shape.

    `power` 1.5 is that shape's, and `squareness` above 2 gives corners, as in a box trap. `shear`,
    `banana` and `egg` move the cloud across its axis and leave its stripes upright. `slope` makes
    one end denser. `sound` has the amplitude, wavenumber and phase of long waves along the axis.
    """

    power: float = 1.5
    squareness: float = 2.0
    shear: float = 0.0
    banana: float = 0.0
    egg: float = 0.0
    slope: float = 0.0
    gap: Gap | None = None
    holes: tuple[Hole, ...] = ()
    sound: tuple[tuple[float, float, float], ...] = ()

    @classmethod
    def draw(cls, aspect: float, random: np.random.Generator) -> Self:
        return cls(
            power=1.5 * math.exp(random.normal(0, 0.35)),
            squareness=2 + abs(random.normal(0, 0.35)),
            shear=random.normal(0, min(0.05 / aspect, 0.15)),
            banana=random.normal(0, 0.07),
            egg=random.normal(0, 0.12),
            slope=random.normal(0, 0.35),
        )

    def straightened(self, x: Floats, y: Floats) -> Floats:
        """Return where each point would lie across the axis of a regular cloud."""
        straight: Floats = (y - self.shear * x - self.banana * x * x) * np.exp(-self.egg * x)
        return straight

    def smooth(self, x: Floats, y: Floats) -> Floats:
        inside = np.maximum(1 - np.abs(x) ** self.squareness - np.abs(y) ** self.squareness, 0)
        density: Floats = inside**self.power
        for hole in self.holes:
            squared = ((x - hole.x) / hole.width_x) ** 2 + ((y - hole.y) / hole.width_y) ** 2
            density *= 1 - hole.depth * np.exp(-squared.clip(max=50) / 2)
        return density

    def factor(self, x: Floats) -> Floats:
        factor: Floats = (1 + np.tanh(self.slope * x)) * (self.gap.factor(x) if self.gap else 1)
        for amplitude, wavenumber, phase in self.sound:
            factor *= 1 + amplitude * np.cos(wavenumber * x + phase)
        return factor
