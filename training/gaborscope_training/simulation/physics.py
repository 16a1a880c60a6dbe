"""Pictures of released condensates. A state is slow to compute, so each gets several."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from joblib import delayed
from numpy.random import Generator

from gaborscope.arrays import Plane
from gaborscope_training.datasets.samples import Mark
from gaborscope_training.simulation.condensate import Condensate
from gaborscope_training.simulation.core_shots import CoreShot, plain_cloud, plain_shot
from gaborscope_training.simulation.released import Released, Truth, release, room_for
from gaborscope_training.simulation.trap import Trap
from gaborscope_training.simulation.variety import Example, released_cloud
from gaborscope_training.workers import results_of

STATES_A_TRAP, SHOTS_A_STATE = 4, 10
SHOTS_A_TRAP = STATES_A_TRAP * SHOTS_A_STATE
# It ends each trap's seed, so that no user's seed gives the bundled models' training shots.
_OWN_STREAM = 1000

ShotsOf = Callable[[Sequence[int]], Sequence[Example | CoreShot]]


class Photograph(NamedTuple):
    """A picture with all that it shows. Those of one `state` are of the same cloud."""

    image: Plane
    angle: float
    truths: list[Truth]
    state: str

    @property
    def marks(self) -> list[Mark]:
        return [Mark(t.label, (t.x, t.y, t.width), n) for n, t in enumerate(self.truths)]


def any_kinds(condensate: Condensate, random: Generator) -> list[str]:
    """Return what a cloud is to hold: mostly one excitation, and up to a dozen."""
    count = random.choice(
        [0, 1, 2, 3, int(random.integers(4, 13))], p=[0.14, 0.44, 0.24, 0.13, 0.05]
    )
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


def flat_shots(seed: Sequence[int]) -> list[CoreShot]:
    random = np.random.default_rng(seed)
    clouds = [plain_cloud(random) for _ in range(STATES_A_TRAP)]
    return [plain_shot(cloud, random) for cloud in clouds for _ in range(SHOTS_A_STATE)]


def photographs(
    count: int, seed: int, shots_of: ShotsOf = shots_of_any_trap
) -> Iterator[Photograph]:
    """Simulate on the workers. Each trap has its own seed, so any number of them gives the same.

    `shots_of` gives SHOTS_A_TRAP shots, with those of one state in a row.
    """
    traps = range(math.ceil(count / SHOTS_A_TRAP))
    tasks = (delayed(_photographed)(shots_of, seed, trap) for trap in traps)
    for trap, batch in enumerate(results_of(tasks)):
        yield from batch[: count - trap * SHOTS_A_TRAP]


def _photographed(shots_of: ShotsOf, seed: int, trap: int) -> list[Photograph]:
    return [
        Photograph(
            one.image,
            one.framing.angle if isinstance(one, Example) else 0.0,
            one.truths,
            f"state {seed}-{trap}-{index // SHOTS_A_STATE}",
        )
        for index, one in enumerate(shots_of([seed, trap, _OWN_STREAM]))
    ]
