"""Shots of the one trap that an apparatus describes, at its camera's scale and angle."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from gaborscope.apparatus import Apparatus, TrapKeys
from gaborscope.errors import InvalidInputError
from gaborscope_training.simulation.condensate import Condensate
from gaborscope_training.simulation.physics import SHOTS_A_STATE, STATES_A_TRAP, any_kinds
from gaborscope_training.simulation.released import SIGMA, Released, release
from gaborscope_training.simulation.trap import ANY_WIDTH, SIMPLE_SPECIES, Trap
from gaborscope_training.simulation.variety import Example, any_angle, released_scene

# A trap may hardly hold some states, and each try takes up to seconds.
_TRIES = 4
# The number of atoms varies by this factor either way, as it does from day to day.
_ATOMS_VARY = 1.3
# A cigar's weakest axis is this many times weaker than the others. A rounder one holds no stripe.
_LEAST_ELONGATION = 2.0
# Radii in the simulator's unit. A thinner cloud is no Thomas-Fermi one. The largest product of the
# length and the width gives a grid of 400,000 points, on which a state takes some seconds.
_THINNEST, _LARGEST_AREA = 3.0, 50_000
# The default number of shots is the first figure over that product, within the other two. It keeps
# simulating and training to about three minutes on two cores, and the file to about a gigabyte.
_SHOTS_TIMES_AREA, _FEWEST_SHOTS, _MOST_SHOTS = 4e7, 1200, 4000
# The length after the flight over the width of a dip then.
_LEAST_ROOM = 4.0
# In pixels: the least radius and dip that can be measured, and the largest mean radius that is
# drawn. A larger cloud is averaged down before it is measured anyway.
_SMALLEST_RADIUS, _NARROWEST_DIP, _LARGEST_RADIUS = 11.0, 0.7, 90.0
# In pixels, where their size is not known: the cloud's mean radius, and a dip's least σ.
_ANY_RADIUS, _ANY_DIP = (35.0, 70.0), 1.5


@dataclass(frozen=True)
class OwnTrap:
    """Without `pixel_um` or `angle`, the shots have any size or angle. Pixels are square."""

    trap: Trap
    pixel_um: float | None
    apparatus: Apparatus

    @classmethod
    def of(cls, apparatus: Apparatus) -> Self:
        """Refuse at once what the simulator cannot do."""
        keys: dict[str, Any] = dict(apparatus.trap or TrapKeys()) | {"species": apparatus.species}
        if missing := [f"`{key}`" for key, value in keys.items() if value is None]:
            raise InvalidInputError(
                f"To simulate its trap, {apparatus.name}.toml needs `species` and a table [trap] "
                f"with `frequencies_hz`, `atoms` and `flight_ms`. It lacks {', '.join(missing)}."
            )
        pixel_um = math.sqrt(math.prod(apparatus.pixel_um)) if apparatus.pixel_um else None
        trap = Trap(**keys)
        if reason := _beyond_simulator(trap) or _beyond_camera(trap, pixel_um):
            raise InvalidInputError(
                f"The trap of {apparatus.name}.toml cannot be simulated. {reason} "
                "With --apparatus none, many traps are simulated instead."
            )
        return cls(trap, pixel_um, apparatus)

    @property
    def made_for(self) -> str:
        """The keys that the shots rest on, as JSON."""
        keys = {"name", "angle", "pixel_um", "species", "trap"}
        return self.apparatus.model_dump_json(include=keys, exclude_none=True)

    @property
    def usual_count(self) -> int:
        """As many shots as a few minutes allow. A model is short of states even then."""
        count = int(round(_SHOTS_TIMES_AREA / _area(self.trap), -2))
        return min(max(count, _FEWEST_SHOTS), _MOST_SHOTS)

    def shots(self, seed: Sequence[int]) -> list[Example]:
        random = np.random.default_rng(seed)
        trap = replace(self.trap, atoms=self.trap.atoms * _ATOMS_VARY ** random.uniform(-1, 1))
        condensate, shots = Condensate(trap), []
        for _ in range(STATES_A_TRAP):
            kinds = any_kinds(condensate, random)
            if trap.radii[1] < ANY_WIDTH[0]:  # too thin for a vortex
                kinds = ["soliton"] * len(kinds)
            state = release(condensate, kinds, random, _TRIES)
            shots += [self._photographed(trap, state, random) for _ in range(SHOTS_A_STATE)]
        return shots

    def _photographed(self, trap: Trap, state: Released, random: Generator) -> Example:
        radius_x = random.uniform(*_ANY_RADIUS) / math.sqrt(state.aspect)
        radius_x = max(radius_x, _ANY_DIP / (SIGMA * state.dip_width))
        if self.pixel_um:
            true = trap.released_radii[0] * trap.unit_um / self.pixel_um
            radius_x = min(true, _LARGEST_RADIUS / math.sqrt(state.aspect))
        scene = released_scene(state, radius_x, random)
        angle = any_angle(random) if self.apparatus.angle is None else self.apparatus.angle
        return Example.of(scene, scene.framing(angle))


def _area(trap: Trap) -> float:
    """The grid's size, and so the time that a state takes, goes as this."""
    length, width, _ = trap.radii
    return float(length * (width + 4))


def _beyond_simulator(trap: Trap) -> str:
    along, *across = trap.frequencies_hz
    if trap.species not in SIMPLE_SPECIES:
        return f"It knows the condensates of {', '.join(SIMPLE_SPECIES)} only."
    if min(across) < _LEAST_ELONGATION * along:
        return (
            "It must be a cigar: `frequencies_hz` starts with the weak axis, and the other two "
            f"are at least {_LEAST_ELONGATION:g} times as high."
        )
    length, width, _ = trap.radii
    if width < _THINNEST:
        return "It has too few atoms for so tight a trap. Check `atoms` and `frequencies_hz`."
    if (area := _area(trap)) > _LARGEST_AREA:
        return (
            f"Its grid would be {area / _LARGEST_AREA:.1f} times the largest. "
            "Check `atoms` and `frequencies_hz`, or simulate fewer atoms."
        )
    if length < _LEAST_ROOM * trap.dip_width:
        return "A soliton would spread over most of the cloud in flight. Check `flight_ms`."
    return ""


def _beyond_camera(trap: Trap, pixel_um: float | None) -> str:
    if not pixel_um:
        return ""
    length, width, _ = trap.released_radii * trap.unit_um / pixel_um
    dip = SIGMA * trap.dip_width * length / trap.radii[0]
    if min(length, width) < _SMALLEST_RADIUS or dip < _NARROWEST_DIP:
        return (
            f"Its cloud would be {2 * length:.0f} x {2 * width:.0f} pixels and a dip's σ "
            f"{dip:.1f}, too small to measure. Check `pixel_um` and `flight_ms`."
        )
    return ""
