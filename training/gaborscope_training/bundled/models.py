"""The bundled detector and classifiers, fitted on lessons and scored on others."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Array, Floats
from gaborscope.features.recipe import RECIPES
from gaborscope.features.solitons.dip_features import DIP_FEATURES
from gaborscope.model.artifact import PERCENTILES, Artifact
from gaborscope.model.card import Card
from gaborscope.model.detector import Detector
from gaborscope_training.bundled.lessons import MEASURED, Lesson
from gaborscope_training.detecting import fit_detector
from gaborscope_training.fitting import fit_tables
from gaborscope_training.scoring import Predictions
from gaborscope_training.simulation.dips import KINDS
from gaborscope_training.simulation.labelled import PAPER_SIZES

_BY_THE_RULE = "simulated shots, labelled by NIST's rule on their noiseless scenes"


class Task(NamedTuple):
    """`truth` is the field of an Excitation that holds its class."""

    truth: str
    classes: tuple[str, ...]
    trained_on: str


TASKS = {
    "solitons": Task("nist", tuple(sorted(KINDS)), _BY_THE_RULE),
    "paper": Task("nist", tuple(sorted(PAPER_SIZES)), _BY_THE_RULE),
    "physics": Task(
        "physics",
        ("soliton", "vortex"),
        "simulated Gross-Pitaevskii shots, labelled by their phase. In one view, a vortex line "
        "that lies across the probe beam looks like a soliton, and a core in a round cloud does "
        "not show its sense of flow",
    ),
}


def detector_from(lessons: list[Lesson], seed: int) -> Detector:
    lessons = [lesson for lesson in lessons if len(lesson.rows)]
    rows, is_real = np.vstack([lesson.rows for lesson in lessons]), []
    for lesson in lessons:
        real = {excitation.candidate for excitation in lesson.excitations}
        is_real += [index in real for index in range(len(lesson.rows))]
    return fit_detector(DIP_FEATURES, rows, np.array(is_real), seed)


def artifact_from(
    name: str, detector: Detector, lessons: list[Lesson], held_out: list[Lesson], seed: int
) -> Artifact:
    task, recipe = TASKS[name], RECIPES[name]
    values, labels, found = _table(name, detector, lessons)
    values, labels = values[found], labels[found]
    tables = fit_tables(values, labels, seed)
    scored, truth, found = _table(name, detector, held_out)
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
        scores=predictions.scores(
            "the proposed excitations of other simulated labs, faults and all"
        ),
    )
    percentiles = np.percentile(values, PERCENTILES, axis=0)
    return Artifact(recipe, tables, card, percentiles, np.zeros(0, np.uint64), {}, detector)


def _table(name: str, detector: Detector, lessons: list[Lesson]) -> tuple[Floats, Array, Array]:
    """Return each excitation's features and class, and whether the detector takes it."""
    task = TASKS[name]
    pairs = [
        (lesson.rows[one.candidate], one)
        for lesson in lessons
        for one in lesson.excitations
        if getattr(one, task.truth) in task.classes
    ]
    columns = [MEASURED.kept.index(feature.name) for feature in RECIPES[name].features]
    return (
        np.array([one.values[columns] for _, one in pairs]),
        np.array([getattr(one, task.truth) for _, one in pairs]),
        detector(np.array([row for row, _ in pairs])) > 0.5,
    )
