"""The atoms that labs condense."""

from typing import NamedTuple


class Species(NamedTuple):
    """`mass` is in daltons, and `scattering_length` in Bohr radii."""

    mass: float
    scattering_length: float


# A lab that condenses one of these sets the scattering length with a magnetic field.
_TUNED = 100.0

SPECIES = {
    "Li7": Species(7.016, _TUNED),
    "Na23": Species(22.990, 54.5),
    "K39": Species(38.964, _TUNED),
    "K41": Species(40.962, 60.5),
    "Sr84": Species(83.913, 123.0),
    "Rb85": Species(84.912, _TUNED),
    "Rb87": Species(86.909, 100.4),
    "Cs133": Species(132.905, _TUNED),
    "Yb174": Species(173.939, 105.0),
}
