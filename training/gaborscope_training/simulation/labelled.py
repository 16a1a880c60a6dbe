"""Simulated crops with one excitation each, and the class that NIST's rule gives them."""

import math
from collections.abc import Iterator, Mapping
from itertools import count

import numpy as np

from gaborscope.arrays import Plane
from gaborscope.features.solitons.hat import Hats, Profiles
from gaborscope_training.simulation.dips import KINDS
from gaborscope_training.simulation.lab import Lab
from gaborscope_training.simulation.scene import Scene

PAPER_SIZES = {"longitudinal": 2229, "partial": 796, "vortex": 66}
# NIST's thresholds on the differences between the cloud's halves, as SolDet applies them: the ratio
# of the amplitudes, the skew's bounds, the centre's bounds in pixels, and the skew that makes a
# vortex of a dip whose centre is below or above those.
_PARTIAL_RATIO = 1.57
_SKEW_BOUNDS, _SHIFT_BOUNDS, _SHIFTED_SKEWS = (-0.53, 0.75), (-3.0, 1.14), (0.61, -0.41)


def nist_class(hats: Hats) -> str:
    """Apply NIST's thresholds. They are not symmetric, so a mirrored shot can change class."""
    shift, twist = hats.centre_difference, hats.skew_difference
    if abs(hats.amplitude_difference) > math.log(_PARTIAL_RATIO):
        return "partial"
    if twist < _SKEW_BOUNDS[0] or twist > _SKEW_BOUNDS[1]:
        return "vortex"
    if shift < _SHIFT_BOUNDS[0]:
        return "vortex" if twist > _SHIFTED_SKEWS[0] else "canted"
    if shift > _SHIFT_BOUNDS[1]:
        return "vortex" if twist < _SHIFTED_SKEWS[1] else "canted"
    return "longitudinal"


def class_sizes(total: int, shares: Mapping[str, float] = KINDS) -> dict[str, int]:
    """Share out `total` images, by default as NIST's real ones are."""
    ends = np.round(np.cumsum([*shares.values()]) / sum(shares.values()) * total)
    return dict(zip(shares, np.diff(ends, prepend=0).astype(int).tolist(), strict=True))


def simulate(
    sizes: Mapping[str, int], seed: int = 0, lab: Lab | None = None, noiseless: bool = False
) -> Iterator[tuple[Plane, str, Scene]]:
    """Yield exactly `sizes` crops of each class, each with its label and its scene.

    The rule is applied to the shot, as at NIST, or else to its `noiseless` scene.
    """
    wanted, random = dict(sizes), np.random.default_rng(seed)
    for index in count():
        left = np.array([*wanted.values()])
        if not left.any():
            return
        scene = Scene.draw([random.choice([*wanted], p=left / left.sum())], (seed, index), lab)
        image = scene.crop()
        judged = scene.noiseless().crop() if noiseless else image
        start = scene.x + scene.dips[0].position
        label = nist_class(Hats.fit(Profiles.of(judged * scene.mask()), start))
        if wanted.get(label):
            wanted[label] -= 1
            yield image, label, scene
