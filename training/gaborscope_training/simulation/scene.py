"""One simulated cloud, and how a camera sees it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage

from gaborscope.arrays import Array, Floats, Plane
from gaborscope.features.solitons.geometry import COLUMNS, MIDDLE_X, MIDDLE_Y, ROWS
from gaborscope_training.simulation.dips import Dip, draw_dip
from gaborscope_training.simulation.lab import Lab

SPACING = 22.0


@dataclass(frozen=True)
class Scene:
    """A cloud with its dips from left to right. Each rendering draws its own lumps and noise."""

    lab: Lab
    radius_x: float
    radius_y: float
    x: float
    y: float
    dips: tuple[Dip, ...]
    random: np.random.Generator

    @classmethod
    def draw(cls, kinds: Sequence[str], seed: int | Sequence[int], lab: Lab | None = None) -> Self:
        """Give the cloud one excitation of each of `kinds`."""
        lab, random = lab or Lab(), np.random.default_rng(seed)
        radius_x = random.uniform(*lab.radius_x)
        radius_y = min(radius_x * random.uniform(*lab.aspect), MIDDLE_Y - 2)
        x, y = random.uniform(*lab.off_centre, 2) + np.array([MIDDLE_X, MIDDLE_Y])
        positions = _positions(len(kinds), radius_x, random)
        dips = (draw_dip(kind, at, lab, random) for kind, at in zip(kinds, positions, strict=True))
        return cls(lab, radius_x, radius_y, x, y, tuple(dips), random)

    def crop(self) -> Plane:
        """Return the optical depth as NIST crops it: 132 x 164, with the stripes upright."""
        y, x = np.ogrid[:ROWS, :COLUMNS]
        depth = self._optical_depth(x - self.x, y - self.y, 1.0)
        # Fewer photons pass the dense core, so it is noisier.
        scatter = self.random.uniform(*self.lab.noise) * np.sqrt(
            (1 + np.exp(depth.clip(max=3))) / 2
        )
        depth += scatter * self.random.standard_normal(depth.shape, np.float32)
        if self.random.random() < self.lab.masked_share:
            depth *= self.mask()
        return depth.astype(np.float32)

    def mask(self) -> Array:
        y, x = np.ogrid[:ROWS, :COLUMNS]
        return ((x - self.x) / self.radius_x) ** 2 + ((y - self.y) / self.radius_y) ** 2 < 1

    def frames(
        self,
        shape: tuple[int, int] = (488, 648),
        angle: float = 43.0,
        magnification: float = 1.0,
        centre: tuple[float, float] | None = None,
    ) -> Array:
        """Return the 16-bit frames atoms, light and dark, with the cloud at `centre` (x, y)."""
        rows, columns = shape
        centre_x, centre_y = centre or (0.45 * columns, 0.47 * rows)
        y, x = np.ogrid[:rows, :columns]
        dx, dy = (x - centre_x) / magnification, (y - centre_y) / magnification
        cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        depth = self._optical_depth(dx * cos + dy * sin, dy * cos - dx * sin, magnification)
        beam = 1500 * np.exp(-2 * ((x / columns - 0.5) ** 2 + (y / rows - 0.5) ** 2))
        light = [beam * np.exp(-depth) * self.random.uniform(0.96, 1.04), beam, 0 * beam]
        counts = self.random.poisson(light) + self.random.normal(100, 3, (3, *shape))
        return counts.round().astype(np.uint16)

    def _optical_depth(self, x: Floats, y: Floats, magnification: float) -> Floats:
        lab, uniform = self.lab, self.random.uniform
        distance = (x / self.radius_x) ** 2 + (y / self.radius_y) ** 2
        inside = np.maximum(1 - distance, 0)
        density = inside * np.sqrt(inside) * self._lumps(distance.shape, magnification)
        for dip in self.dips:
            density *= dip.factor(x, y, self.radius_y)
        density += uniform(*lab.halo) * np.exp(-distance / uniform(0.6, 1.6))
        depth: Floats = ndimage.gaussian_filter(density, uniform(*lab.blur) * magnification)
        depth *= uniform(*lab.peak)
        towards, wavenumber = uniform(0, math.pi), 2 * math.pi / uniform(*lab.fringe_period)
        across = x * math.cos(towards) + y * math.sin(towards)
        along = y * math.cos(towards) - x * math.sin(towards)
        phase = wavenumber * (across + uniform(*lab.fringe_curvature) * along**2 / 2)
        phase += uniform(0, math.tau)
        depth += uniform(*lab.fringes) * np.sin(phase.astype(np.float32))
        return depth

    def _lumps(self, shape: tuple[int, ...], magnification: float) -> Floats:
        """Return a smooth random factor around 1."""
        size = self.random.uniform(*self.lab.lump_size) * magnification
        down, across = (_bumps(length, size) for length in shape)
        field = down @ self.random.standard_normal((down.shape[1], across.shape[1])) @ across.T
        lumps: Floats = 1 + self.random.uniform(*self.lab.lumps) * field / field.std()
        return lumps


def _bumps(length: int, size: float) -> Floats:
    offsets = np.arange(length)[:, np.newaxis] - np.arange(-size, length + size, 1.5 * size)
    bumps: Floats = np.exp(-0.5 * np.minimum((offsets / size) ** 2, 100))
    return bumps


def _positions(count: int, radius: float, random: np.random.Generator) -> Floats:
    """NIST's excitations spread over a third of the radius, and seldom pass 0.72 of it."""
    reach = max(0.72 * radius, (count - 1) * SPACING * 0.6)
    while True:
        positions = np.sort(random.normal(0, 0.4 * radius, count))
        if np.all(np.abs(positions) < reach) and np.all(np.diff(positions) >= SPACING):
            return positions
