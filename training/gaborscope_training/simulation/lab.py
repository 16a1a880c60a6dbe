"""What a simulated lab varies from shot to shot."""

from dataclasses import dataclass, replace
from typing import Self

from numpy.random import Generator

Range = tuple[float, float]
NONE: Range = (0.0, 0.0)


@dataclass(frozen=True)
class Lab:
    """Each shot draws uniformly from these ranges. Lengths are in pixels.

    `halo` and `lumps` are shares of the density; `peak`, `fringes` and `noise` are optical depths.
    The defaults surround NIST's apparatus.
    """

    radius_x: Range = (54.0, 74.0)
    aspect: Range = (0.76, 0.98)
    off_centre: Range = (-1.0, 1.0)
    peak: Range = (1.2, 2.8)
    halo: Range = (0.0, 0.1)
    lumps: Range = (0.0, 0.06)
    lump_size: Range = (3.0, 10.0)
    blur: Range = (0.0, 1.4)
    fringes: Range = (0.0, 0.06)
    fringe_period: Range = (8.0, 40.0)
    fringe_curvature: Range = (0.0, 0.001)
    noise: Range = (0.01, 0.08)
    bend: Range = (-1.5, 1.5)
    # The share of dips shaped as a soliton and its sound waves, rather than as NIST's hat.
    sech_share: float = 0.3
    # Widens the spread of the dips' width and depth beyond that of NIST's real ones.
    variety: float = 1.4
    # The share of dips far from the usual: very deep, wide, narrow or lopsided.
    odd_share: float = 0.03
    masked_share: float = 0.5
    # Further sets of fringes, each drawn like the first.
    more_fringes: int = 0
    # The strongest of a few diffraction rings from dust, and the scatter between sensor columns.
    dust: Range = NONE
    column_noise: Range = NONE
    # How many rows come from another frame.
    stale_rows: Range = NONE
    # The blur of the noise itself, as in a picture that has been enlarged or smoothed.
    grain: Range = NONE
    # The peak of a second, smaller cloud, as a share of the first one's.
    second_cloud: Range = NONE

    def focused(self, random: Generator) -> Self:
        """Fix the blur and the halo, which change a dip's shape, for all pictures of a cloud."""
        blur, halo = random.uniform(*self.blur), random.uniform(*self.halo)
        return replace(self, blur=(blur, blur), halo=(halo, halo))
