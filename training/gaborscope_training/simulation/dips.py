"""The shape of a simulated excitation."""

import math
from dataclasses import dataclass

import numpy as np

from gaborscope.arrays import Floats
from gaborscope_training.simulation.lab import Lab

# The share of each kind among NIST's 3,212 real single excitations.
KINDS = {"longitudinal": 0.694, "partial": 0.248, "vortex": 0.021, "canted": 0.037}


@dataclass(frozen=True)
class Dip:
    """`position` is in pixels from the cloud's centre. The last four break its symmetry."""

    position: float
    depth: float
    width: float
    shoulder: float
    skew: float
    sech: bool
    bend: float
    fade_from: float
    fade: float
    twist: float
    tilt: float

    def factor(self, x: Floats, y: Floats, radius_y: float) -> Floats:
        """Return what the density is multiplied by, at offsets from the cloud's centre."""
        height = y / radius_y
        u = (x - self.position - self.tilt * y - self.bend * (height**2 - 0.15)) / self.width
        # Far from the dip, exponentials would underflow, which is slow.
        u = u.clip(-8, 8)
        skew = self.skew + self.twist * np.tanh(height * 7)
        bell = np.exp(-u * u / 2)
        if self.sech:
            waves = 0.42 * self.shoulder * np.exp(-((np.abs(u) - 1.8) ** 2) / 0.9)
            shape = 1.1 / np.cosh(u * 1.5) ** 2 - waves + skew * u * bell
        else:
            shape = (1 - self.shoulder * u * u + skew * u) * bell
        faded = 0.5 + 0.5 * np.tanh((self.fade_from - math.copysign(1, self.fade) * height) * 4)
        factor: Floats = np.maximum(1 - self.depth * (1 - abs(self.fade) * faded) * shape, 0)
        return factor


def draw_dip(kind: str, position: float, lab: Lab, random: np.random.Generator) -> Dip:
    """Aim at a kind. NIST's rule decides the label afterwards, and may disagree.

    Medians and spreads are those of the hats fitted to NIST's real longitudinal solitons.
    """
    sign = float(random.choice((-1.0, 1.0)))
    oddity = 3.0 if random.random() < lab.odd_share else 1.0
    depth = 0.33 * math.exp(random.normal(0, 0.22 * lab.variety * oddity))
    return Dip(
        position=float(position),
        depth=min(max(depth, 0.17), 0.95) * (0.85 if kind == "vortex" else 1.0),
        width=min(max(4.0 * math.exp(random.normal(0, 0.08 * lab.variety * oddity)), 2.4), 7.0),
        shoulder=math.exp(random.normal(0.14, 0.16 * oddity)),
        skew=random.normal(0.06, 0.3 * oddity**1.5),
        sech=random.random() < lab.sech_share,
        bend=random.uniform(*lab.bend),
        fade_from=random.uniform(-0.15, 0.2),
        fade=sign * random.uniform(0.35, 1.0) if kind == "partial" else random.normal(0, 0.17),
        twist=sign * random.uniform(1.0, 2.3) if kind == "vortex" else random.normal(0, 0.2),
        tilt=sign * random.uniform(0.03, 0.14) if kind == "canted" else random.normal(0, 0.009),
    )
