"""A trap with its atoms and their time of flight.

The simulator counts energy in the chemical potential μ, time in ħ/μ and length in ħ/√(mμ).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import constants
from scipy.integrate import solve_ivp

from gaborscope.arrays import Floats
from gaborscope.species import SPECIES

_BOHR = constants.physical_constants["Bohr radius"][0]
SIMPLE_SPECIES = [name for name, one in SPECIES.items() if one.scattering_length]
# Radii in the simulator's unit. A thinner cloud holds no vortex, and a larger one takes seconds.
ANY_WIDTH, _ANY_LENGTH = (9.0, 30.0), (60.0, 420.0)
# The length after the flight over the width of a dip then. A shorter cloud has no room for one.
_LEAST_ROOM = 5.0


@dataclass(frozen=True)
class Trap:
    """`frequencies_hz` are along the cigar, across it in the picture, and along the probe beam.

    The defaults are NIST's (Fritsch et al., Phys. Rev. A 101, 053629).
    """

    species: str = "Rb87"
    frequencies_hz: tuple[float, float, float] = (9.1, 94.5, 153.0)
    atoms: float = 2.4e5
    flight_ms: float = 15.0

    @classmethod
    def draw(cls, random: np.random.Generator) -> Self:
        """Return any cigar-shaped trap, from one hardly expanded to one that has turned tall."""
        while True:
            across = between(50, 400, random)
            trap = cls(
                str(random.choice(SIMPLE_SPECIES)),
                (across / between(3.5, 25, random), across, across * between(0.7, 2.0, random)),
                between(5e4, 2e6, random),
                1e3 * min(between(1.5, 90, random), between(8, 90, random)) / (math.tau * across),
            )
            length, width, _ = trap.radii
            fits = ANY_WIDTH[0] < width < ANY_WIDTH[1] and _ANY_LENGTH[0] < length < _ANY_LENGTH[1]
            if fits and length > _LEAST_ROOM * trap.dip_width:
                return trap

    @cached_property
    def chemical_potential_hz(self) -> float:
        """In the Thomas-Fermi limit."""
        mean_hz = math.prod(self.frequencies_hz) ** (1 / 3)
        oscillator = math.sqrt(constants.hbar / (self._mass * math.tau * mean_hz))
        interaction = 15 * self.atoms * SPECIES[self.species].scattering_length * _BOHR / oscillator
        return float(mean_hz / 2 * interaction**0.4)

    @property
    def unit_um(self) -> float:
        return 1e6 * math.sqrt(
            constants.hbar / (self._mass * math.tau * self.chemical_potential_hz)
        )

    @property
    def frequencies(self) -> Floats:
        return np.array([hz / self.chemical_potential_hz for hz in self.frequencies_hz])

    @property
    def radii(self) -> Floats:
        return np.asarray(math.sqrt(2) / self.frequencies)

    @property
    def flight(self) -> float:
        return math.tau * self.chemical_potential_hz * self.flight_ms / 1e3

    @cached_property
    def dip_width(self) -> float:
        """About how wide a dip spreads in flight, in coordinates that expand with the cloud."""
        return math.sqrt(self.flight / self.expansion(np.array([self.flight]))[0, 0] + 2)

    @property
    def released_radii(self) -> Floats:
        radii: Floats = self.radii * self.expansion(np.array([self.flight]))[0]
        return radii

    def expansion(self, times: Floats) -> Floats:
        """Return the factor by which each axis has grown, a row a time (Castin and Dum)."""
        factors: Floats = self._expansion(times)[:3].T
        return factors

    @cached_property
    def _expansion(self) -> Callable[[Floats], Floats]:
        squares = self.frequencies**2

        def rates(_: float, state: Floats) -> Floats:
            return np.concatenate([state[3:], squares / (state[:3] * state[:3].prod())])

        span = 0.0, self.flight + 1
        solved = solve_ivp(rates, span, [1, 1, 1, 0, 0, 0], rtol=1e-6, dense_output=True)
        solution: Callable[[Floats], Floats] = solved.sol
        return solution

    @property
    def _mass(self) -> float:
        return float(SPECIES[self.species].mass * constants.atomic_mass)


def between(low: float, high: float, random: np.random.Generator) -> float:
    """Draw evenly on a logarithmic scale."""
    return math.exp(random.uniform(math.log(low), math.log(max(high, low))))
