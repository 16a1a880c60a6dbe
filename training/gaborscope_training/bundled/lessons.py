"""What simulated shots teach: which candidates are real, and the class of each real one."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gaborscope.arrays import Floats
from gaborscope.features.geometry import wrapped
from gaborscope.features.reading import Reading
from gaborscope.features.solitons.recipe import SolitonRecipe
from gaborscope.images.shot import Shot
from gaborscope_training.candidates import NONE, pair_up, taking
from gaborscope_training.simulation.dips import Dip
from gaborscope_training.simulation.labelled import nist_class
from gaborscope_training.simulation.physics import shots_of_any_trap
from gaborscope_training.simulation.released import Truth
from gaborscope_training.simulation.variety import Example

MEASURED = SolitonRecipe(kept=("EGF", "PF", "half_fits", "doubt", "flow"))
# The share of shots that come with their angle.
_GIVEN = 0.35
# In degrees. Turned further, a cloud's excitations cannot show, and its candidates teach nothing.
_ASKEW = 15.0
# A formula's dip that is this even across the cloud stands for a soliton with little contrast.
_EVEN_FADE, _EVEN_TWIST = 0.25, 0.35


class LabelledExcitation(NamedTuple):
    """The `candidate`'s MEASURED features, and its classes.

    NIST's rule gives one to the `noiseless` scene and one to the `noisy` shot.
    """

    candidate: int
    values: Floats
    noiseless: str
    noisy: str
    physics: str


class Lesson(NamedTuple):
    """One shot's candidates, and the real ones among them. `source` is its kind of cloud."""

    rows: Floats
    excitations: list[LabelledExcitation]
    source: str = ""


def drawn_lessons(
    draw: Callable[[Generator], Example], count: int, seed: Sequence[int]
) -> list[Lesson]:
    random = np.random.default_rng(seed)
    return _lessons((draw(random) for _ in range(count)), draw.__name__, random)


def released_lessons(seed: Sequence[int]) -> list[Lesson]:
    return _lessons(shots_of_any_trap(seed), "released", np.random.default_rng([*seed, 1]))


def _lessons(examples: Iterable[Example], source: str, random: Generator) -> list[Lesson]:
    lessons = (lesson_of(example, random.random() < _GIVEN) for example in examples)
    return [lesson._replace(source=source) for lesson in lessons]


def lesson_of(example: Example, is_angle_given: bool) -> Lesson:
    angle, truths = example.framing.angle, example.truths
    reading, matched = _read(example, angle if is_angle_given else None)
    if truths and abs(wrapped(reading.angle - angle)) > _ASKEW:
        return Lesson(reading.candidates.rows[:0], [])
    labels = _nist_classes(example, reading.angle) if matched else {}
    places = [truths.index(truth) for truth in matched.values()]
    excitations = [
        LabelledExcitation(
            found.index,
            values,
            labels.get(place, ""),
            nist_class(found.hats),
            _phase_class(example, place),
        )
        for found, values, place in zip(reading.excitations, reading.rows, places, strict=True)
    ]
    return Lesson(reading.candidates.rows, excitations)


def matches(reading: Reading, truths: Sequence[Truth], stripes: bool = True) -> dict[int, Truth]:
    """Return the truth of each candidate that has one."""
    places = np.array([(truth.x, truth.y, truth.width) for truth in truths]).reshape(-1, 3)
    paired = zip(pair_up(reading, places, stripes), truths, strict=True)
    return dict(sorted((index, truth) for index, truth in paired if index != NONE))


def _read(example: Example, angle: float | None) -> tuple[Reading, dict[int, Truth]]:
    shot = Shot.of(example.image, angle)
    reading = MEASURED.read(shot, taking([]))
    matched = matches(reading, example.truths)
    return MEASURED.read(shot, taking([*matched])) if matched else reading, matched


def _nist_classes(example: Example, measured_at: float) -> dict[int, str]:
    """Apply the rule to the noiseless scene at its true angle, so that doubt shows in training.

    The rule is not symmetric, so the scene is read the same way round as the shot was.
    """
    clean = example.noiseless()
    reversed_ = abs(wrapped(measured_at - example.framing.angle, 360)) > 90
    reading, matched = _read(clean, 180.0 if reversed_ else 0.0)
    found = zip(matched.values(), reading.excitations, strict=True)
    return {clean.truths.index(truth): nist_class(one.hats) for truth, one in found}


def _phase_class(example: Example, place: int) -> str:
    if not example.scene.dips:
        return example.truths[place].label
    return "soliton" if _is_even(example.scene.dips[place]) else ""


def _is_even(dip: Dip) -> bool:
    return abs(dip.fade) < _EVEN_FADE and abs(dip.twist) < _EVEN_TWIST
