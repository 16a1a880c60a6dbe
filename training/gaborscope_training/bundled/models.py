"""The bundled detector and classifiers, fitted on lessons and scored on others."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from gaborscope.arrays import Array, Floats
from gaborscope.features.recipe import RECIPES
from gaborscope.model.artifact import PERCENTILES, Artifact
from gaborscope.model.card import Card
from gaborscope.model.detector import Detector
from gaborscope_training.bundled.lessons import MEASURED, LabelledExcitation, Lesson
from gaborscope_training.fitting import fit_tables
from gaborscope_training.scoring import Predictions
from gaborscope_training.simulation.dips import KINDS
from gaborscope_training.simulation.labelled import PAPER_SIZES

Labeller = Callable[[Lesson, LabelledExcitation, Generator], str]

_BY_THE_RULE = "simulated shots, labelled by NIST's rule on their noiseless scenes or on themselves"
_BY_THE_PHASE = (
    "simulated Gross-Pitaevskii shots, labelled by their phase. In one view, a vortex line that "
    "lies across the probe beam looks like a soliton, and a core in a round cloud does not show "
    "its sense of flow"
)
# The share labelled from the noisy shot, as NIST labels. With none, the likeliest class differs
# from SolDet's in 6% of shots. This is the least that kept that under 3% on validation shots.
_AS_AT_NIST = 0.4
# The shares that are kept. Longitudinal solitons would push every threshold outwards. Clouds unlike
# NIST's blur them, but keep real shots familiar. Formula dips only show `physics` faint solitons.
_LONGITUDINAL, _OTHER_CLOUDS, _FORMULA_SOLITONS = 0.7, 0.5, 0.15


class Task(NamedTuple):
    """`truth` is an excitation's class. `taught` is what training says of it, or else empty."""

    classes: tuple[str, ...]
    trained_on: str
    truth: Labeller
    taught: Labeller


def _by_the_rule(lesson: Lesson, one: LabelledExcitation, random: Generator) -> str:
    share = _LONGITUDINAL if one.noiseless == "longitudinal" else 1.0
    share *= 1.0 if lesson.source == "one_dip" else _OTHER_CLOUDS
    if random.random() > share or not one.noiseless:
        return ""
    return one.noisy if random.random() < _AS_AT_NIST else one.noiseless


def _by_the_phase(lesson: Lesson, one: LabelledExcitation, random: Generator) -> str:
    return one.physics if lesson.source == "released" or random.random() < _FORMULA_SOLITONS else ""


def _noiseless(lesson: Lesson, one: LabelledExcitation, _: Generator) -> str:
    return one.noiseless if lesson.source == "one_dip" else ""


def _phase(lesson: Lesson, one: LabelledExcitation, _: Generator) -> str:
    return one.physics if lesson.source == "released" else ""


TASKS = {
    "solitons": Task(tuple(sorted(KINDS)), _BY_THE_RULE, _noiseless, _by_the_rule),
    "paper": Task(tuple(sorted(PAPER_SIZES)), _BY_THE_RULE, _noiseless, _by_the_rule),
    "physics": Task(("soliton", "vortex"), _BY_THE_PHASE, _phase, _by_the_phase),
}


def candidates_of(lessons: list[Lesson]) -> tuple[Floats, Array]:
    """Return every candidate's features, and whether it is real."""
    lessons = [lesson for lesson in lessons if len(lesson.rows)]
    rows, is_real = np.vstack([lesson.rows for lesson in lessons]), []
    for lesson in lessons:
        real = {excitation.candidate for excitation in lesson.excitations}
        is_real += [index in real for index in range(len(lesson.rows))]
    return rows, np.array(is_real)


def artifact_from(
    name: str, detector: Detector, lessons: list[Lesson], held_out: list[Lesson], seed: int
) -> Artifact:
    task, recipe = TASKS[name], RECIPES[name]
    values, labels, found = _table(name, task.taught, detector, lessons, seed)
    values, labels = values[found], labels[found]
    tables = fit_tables(values, labels, seed)
    scored, truth, found = _table(name, task.truth, detector, held_out, seed)
    probabilities = tables.probabilities(scored) * found[:, np.newaxis]
    predictions = Predictions(
        task.classes, np.searchsorted(task.classes, truth), probabilities[None]
    )
    card = Card(
        trained_on=task.trained_on,
        simulated=True,
        classes=dict(sorted(Counter(labels.tolist()).items())),
        left_out=0,
        seed=seed,
        scores=predictions.scores("the noiseless truth of other simulated shots' proposed dips"),
    )
    percentiles = np.percentile(values, PERCENTILES, axis=0)
    return Artifact(recipe, tables, card, percentiles, np.zeros(0, np.uint64), {}, detector)


def _table(
    name: str, label_of: Labeller, detector: Detector, lessons: list[Lesson], seed: int
) -> tuple[Floats, Array, Array]:
    """Return each excitation's features and class, and whether the detector takes it."""
    random = np.random.default_rng(seed)
    columns = [MEASURED.kept.index(feature.name) for feature in RECIPES[name].features]
    chosen = [
        (one.values[columns], label, lesson.rows[one.candidate])
        for lesson in lessons
        for one in lesson.excitations
        if (label := label_of(lesson, one, random)) in TASKS[name].classes
    ]
    values, labels, rows = map(np.array, zip(*chosen, strict=True))
    return values, labels, detector(rows) > 0.5
