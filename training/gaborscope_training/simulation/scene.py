"""One simulated cloud: a formula's dips, or a released condensate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from gaborscope.arrays import Array, Floats, Plane
from gaborscope.features.geometry import COLUMNS, MIDDLE_X, MIDDLE_Y, PEAK, ROWS
from gaborscope_training.simulation import camera
from gaborscope_training.simulation.camera import Framing
from gaborscope_training.simulation.dips import Dip, draw_dip
from gaborscope_training.simulation.lab import NONE, Lab
from gaborscope_training.simulation.outline import Outline
from gaborscope_training.simulation.released import Released, Truth

# In pixels: the least distance between two of a formula's dips.
DIPS_APART = 22.0


@dataclass(frozen=True)
class Scene:
    """A cloud with its dips from left to right. Each rendering draws its own lumps and noise.

    `x` and `y` place it in NIST's crop. `released` takes the place of the smooth shape, as far as
    `contrast` says: poor optics and thermal atoms wash real dips out.
    """

    lab: Lab
    radius_x: float
    radius_y: float
    x: float
    y: float
    dips: tuple[Dip, ...]
    random: np.random.Generator
    outline: Outline = field(default_factory=Outline)
    released: Released | None = None
    contrast: float = 1.0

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

    @classmethod
    def of(cls, released: Released, radius_x: float, lab: Lab, random: np.random.Generator) -> Self:
        radius_y = radius_x * released.aspect
        return cls(lab, radius_x, radius_y, MIDDLE_X, MIDDLE_Y, (), random, released=released)

    @property
    def truths(self) -> list[Truth]:
        """Each excitation from left to right, in pixels from the centre. A dip has no label."""
        if self.released is None:
            return [Truth("", "", dip.position, 0.0, dip.width) for dip in self.dips]
        along, across = self.radius_x, self.radius_y
        return [
            one._replace(x=one.x * along, y=one.y * across, width=one.width * along)
            for one in self.released.truths
        ]

    def density(self, x: Floats, y: Floats) -> Floats:
        """Return the noiseless cloud, about 1 at its peak, at offsets from its centre."""
        along = x / self.radius_x
        across = self.outline.straightened(along, y / self.radius_y)
        density = self.outline.smooth(along, across)
        if self.released:
            density += self.contrast * (self.released.at(along, across) - density)
        for dip in self.dips:
            density *= dip.factor(x, y, self.radius_y)
        return density * self.outline.factor(along)

    def crop(self) -> Plane:
        """Return the optical depth as NIST crops it: 132 x 164, with the stripes upright."""
        depth = camera.image(self, Framing((ROWS, COLUMNS), self.x, self.y))
        return depth * self.mask() if self.random.random() < self.lab.masked_share else depth

    def noiseless(self) -> Self:
        """Return the same cloud, as a faultless camera would see it through the same optics."""
        lab = Lab(halo=self.lab.halo, blur=self.lab.blur, peak=(PEAK, PEAK), masked_share=0.0)
        return replace(self, lab=replace(lab, lumps=NONE, fringes=NONE, noise=NONE))

    def mask(self) -> Array:
        y, x = np.ogrid[:ROWS, :COLUMNS]
        return ((x - self.x) / self.radius_x) ** 2 + ((y - self.y) / self.radius_y) ** 2 < 1

    def framing(self, angle: float = 0.0, margin: float = 1.4) -> Framing:
        """Return a picture that reaches `margin` radii beyond the centre of the turned cloud."""
        cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        half_width = margin * math.hypot(self.radius_x * cos, self.radius_y * sin) + 3
        half_height = margin * math.hypot(self.radius_x * sin, self.radius_y * cos) + 3
        shape = math.ceil(2 * half_height), math.ceil(2 * half_width)
        return Framing(shape, half_width, half_height, angle)

    def frames(
        self,
        shape: tuple[int, int] = (488, 648),
        angle: float = 43.0,
        magnification: float = 1.0,
        centre: tuple[float, float] | None = None,
    ) -> Array:
        """Return the 16-bit frames atoms, light and dark, with the cloud at `centre` (x, y)."""
        x, y = centre or (0.45 * shape[1], 0.47 * shape[0])
        return camera.frames(self, Framing(shape, x, y, angle, magnification))


def _positions(count: int, radius: float, random: np.random.Generator) -> Floats:
    """NIST's excitations spread over a third of the radius, and seldom pass 0.72 of it."""
    reach = max(0.72 * radius, (count - 1) * DIPS_APART * 0.6)
    while True:
        positions = np.sort(random.normal(0, 0.4 * radius, count))
        if np.all(np.abs(positions) < reach) and np.all(np.diff(positions) >= DIPS_APART):
            return positions
