"""The atoms that labs condense."""

import math
import re
from typing import NamedTuple


class Species(NamedTuple):
    """`mass` is in daltons. `wavelength_nm` is that of the usual imaging line, in vacuum.

    `scattering_length` is in Bohr radii, and 0 for atoms that make no simple condensate:
    fermions, strongly magnetic atoms, and those that hardly collide.
    """

    mass: float
    wavelength_nm: float
    scattering_length: float = 0.0

    @property
    def cross_section_um2(self) -> float:
        """3λ²/2π: that of a two-level atom, for a weak probe on resonance."""
        return 3 * (self.wavelength_nm / 1e3) ** 2 / math.tau


# A lab that condenses one of these sets the scattering length with a magnetic field.
_TUNED = 100.0

SPECIES = {
    "Li6": Species(6.015, 670.98),
    "Li7": Species(7.016, 670.96, _TUNED),
    "Na23": Species(22.990, 589.16, 54.5),
    "K39": Species(38.964, 766.70, _TUNED),
    "K40": Species(39.964, 766.70),
    "K41": Species(40.962, 766.70, 60.5),
    "Sr84": Species(83.913, 460.86, 123.0),
    "Rb85": Species(84.912, 780.24, _TUNED),
    "Rb87": Species(86.909, 780.24, 100.4),
    "Sr88": Species(87.906, 460.86),
    "Cs133": Species(132.905, 852.35, _TUNED),
    "Dy162": Species(161.927, 421.29),
    "Dy164": Species(163.929, 421.29),
    "Er166": Species(165.930, 400.91),
    "Er168": Species(167.932, 400.91),
    "Yb174": Species(173.939, 398.91, 105.0),
}


def species_named(text: str) -> str:
    """Return the key of SPECIES for a spelling such as rb87, Rb-87 or 87Rb."""
    name = re.sub("[^A-Za-z]", "", text).capitalize() + re.sub("[^0-9]", "", text)
    if name not in SPECIES:
        raise ValueError(f"choose one of {', '.join(SPECIES)}, or give `cross_section_um2` instead")
    return name
