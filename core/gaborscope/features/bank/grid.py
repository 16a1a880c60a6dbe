"""The cells that a map is sampled on, and the named places among them."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gaborscope.arrays import Array, Plane
from gaborscope.features.bank.filters import Shape

# Places have soft edges, so that a small shift of the image changes a feature only a little.
# Their lengths are in half-widths of the image, and a patch is given by its centre (x, y).
PATCH_WIDTH = 0.28
PATCHES = {
    "upper_left": (-2 / 3, -2 / 3),
    "upper_middle": (0, -2 / 3),
    "upper_right": (2 / 3, -2 / 3),
    "middle_left": (-2 / 3, 0),
    "middle": (0, 0),
    "middle_right": (2 / 3, 0),
    "lower_left": (-2 / 3, 2 / 3),
    "lower_middle": (0, 2 / 3),
    "lower_right": (2 / 3, 2 / 3),
}
# Radius and width. The radii double, so a centred object of any size has rings to match.
RINGS = {
    "core": (0.0, 0.03),
    "innermost_ring": (0.07, 0.03),
    "inner_ring": (0.15, 0.05),
    "middle_ring": (0.3, 0.1),
    "outer_ring": (0.55, 0.15),
    "rim": (1.0, 0.25),
}


@dataclass(frozen=True)
class Grid:
    """Each array holds one value a cell, row by row.

    `x` and `y` run from -1 to 1 across the image, rightwards and downwards.
    `places` holds the weights of each patch and ring.
    """

    shape: Shape
    x: Plane
    y: Plane
    radius: Plane
    places: dict[str, Plane]


@lru_cache(maxsize=64)
def grid_of(shape: Shape) -> Grid:
    y, x = (np.indices(shape).reshape(2, -1) + 0.5) / np.reshape(shape, (2, 1)) * 2 - 1
    radius = np.hypot(x, y)
    patches = {
        name: _bell(np.hypot(x - a, y - b) / PATCH_WIDTH) for name, (a, b) in PATCHES.items()
    }
    rings = {name: _bell((radius - middle) / width) for name, (middle, width) in RINGS.items()}
    x, y, radius = (values.astype(np.float32) for values in (x, y, radius))
    return Grid(shape, x, y, radius, patches | rings)


def _bell(distance: Array) -> Plane:
    height = np.exp(-0.5 * distance**2)
    weights: Plane = (height / height.max()).round(6).astype(np.float32)
    return weights
