"""What a simulated cloud really holds."""

from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Floats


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
