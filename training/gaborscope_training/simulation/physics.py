"""Pictures of released condensates. A state is slow to compute, so each gets several."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from gaborscope_training.simulation.condensate import Condensate
from gaborscope_training.simulation.released import Released, release, room_for
from gaborscope_training.simulation.trap import Trap
from gaborscope_training.simulation.variety import Example, released_cloud

STATES_A_TRAP, SHOTS_A_STATE = 4, 10
SHOTS_A_TRAP = STATES_A_TRAP * SHOTS_A_STATE


def any_kinds(condensate: Condensate, random: Generator) -> list[str]:
    """Return what a cloud is to hold: mostly one excitation, and up to a dozen."""
    count = random.choice([0, 1, 2, 3, int(random.integers(4, 13))], p=[0.12, 0.5, 0.22, 0.1, 0.06])
    vortices = random.choice([0.0, 0.5, 1.0], p=[0.25, 0.6, 0.15]) if count > 1 else 0.5
    count = min(count, room_for(condensate))
    return ["vortex" if random.random() < vortices else "soliton" for _ in range(count)]


def states_of_any_trap(random: Generator) -> list[Released]:
    condensate = Condensate(Trap.draw(random))
    return [
        release(condensate, any_kinds(condensate, random), random) for _ in range(STATES_A_TRAP)
    ]


def shots_of_any_trap(seed: Sequence[int]) -> list[Example]:
    random = np.random.default_rng(seed)
    states = states_of_any_trap(random)
    return [released_cloud(state, random) for state in states for _ in range(SHOTS_A_STATE)]
