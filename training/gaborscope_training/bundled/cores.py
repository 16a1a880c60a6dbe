"""The bundled model `cores`. To rebuild it alone: `python -m gaborscope_training.bundled.cores`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from numpy.random import Generator
from scipy.spatial.distance import cdist

from gaborscope.arrays import Array, Floats
from gaborscope.features.cores.catalogue import DEPTH, HOLE_FEATURES
from gaborscope.features.cores.recipe import CORE, CoreRecipe
from gaborscope.images.shot import Shot
from gaborscope.model.artifact import Artifact, write_artifact
from gaborscope.model.card import Card
from gaborscope.model.detector import Detector
from gaborscope.model.store import BUNDLED
from gaborscope.model.tables import Tables
from gaborscope_training.bundled.ballast import write_ballast
from gaborscope_training.detecting import BOOSTING, fit_detector, taking
from gaborscope_training.progress import tracked
from gaborscope_training.scoring import Predictions
from gaborscope_training.simulation import variety
from gaborscope_training.simulation.core_shots import (
    CoreShot,
    drawn_cloud,
    mistreated,
    plain_cloud,
    plain_shot,
    poor_shot,
    speckled_shot,
)
from gaborscope_training.simulation.physics import states_of_any_trap
from gaborscope_training.simulation.scene import Scene

ROUNDS, HELD_OUT = 60, 4
# A shot gives at most about so many candidates, so that lattices and speckle do not outweigh all.
_MOST_A_SHOT = 50
# In radii. Further out the phase also winds where there are no atoms to show a hole.
_FURTHEST = 0.87
# A shallower hole is as deep as strong sound, so nothing says that it is a core.
_SHALLOWEST = 0.26
# The weights of a shot with cores and of one without, chosen on the held-out rounds. A phantom in
# an empty cloud changes the status, and the plainer the shot, the less a mistake is forgiven.
_PLAIN, _POOR, _STRIPED = (3.0, 15.0), (1.0, 2.0), 4.0
# Finer bins keep a ring's central hole apart from the widest cores.
_BOOSTING = BOOSTING | {"max_bins": 256, "min_samples_leaf": 10}
_DUSTY = replace(variety.ANY_CROP, dust=(0.15, 0.6))


class Lesson(NamedTuple):
    """Candidates whose truth is known."""

    rows: Floats
    is_real: Array
    weights: Floats


def shots_of_round(seed: int, index: int) -> Iterator[tuple[CoreShot, float]]:
    """Yield each shot with its weight."""
    random = np.random.default_rng([seed, index, 100])
    for _ in range(18):
        cloud = plain_cloud(random)
        for take, weights in [(plain_shot, _PLAIN)] * 3 + [(poor_shot, _POOR)] * 3:
            yield take(cloud, random), weights[not len(cloud.cores)]
    for _ in range(50):
        cloud = drawn_cloud(random)
        for take in poor_shot, poor_shot, speckled_shot:
            yield take(cloud, random), _POOR[not len(cloud.cores)]
    for shot in _shots_without_cores(np.random.default_rng([seed, index, 101]), index % 3 == 0):
        yield shot, _STRIPED


def _shots_without_cores(random: Generator, with_cigars: bool) -> Iterator[CoreShot]:
    """Yield stripes, lumps, fringes and dust. A cigar's vortex is for the model `physics`."""
    images = [draw(random).image for draw in [variety.formula_cloud, variety.formula_crop] * 25]
    states = states_of_any_trap(random) if with_cigars else []
    images += [variety.released_cloud(state, random).image for state in states * 12]
    images += [Scene.draw([], int(random.integers(2**62)), _DUSTY).crop() for _ in range(25)]
    for image in images:
        yield CoreShot(mistreated(image, random), np.empty((0, 2)), 0.0, lambda _: np.empty(0))


def lesson_of(shot: CoreShot, weight: float, random: Generator) -> Lesson:
    candidates = CoreRecipe().read(Shot.of(shot.image), taking([])).candidates
    points = np.column_stack(candidates.view.point(*candidates.places[:, :2].T))
    found, cores = shot.paired(points, 1 + 0.4 * shot.width)
    is_real = np.isin(np.arange(len(points)), found)
    # Beside a core that has no candidate of its own, a hole may be that core, or two merged.
    missed = np.delete(shot.cores, cores, axis=0)
    is_known = is_real | (cdist(points, missed) > 1.2 * shot.width).all(axis=1)
    is_known[found[shot.distance(shot.cores[cores]) > _FURTHEST]] = False
    rows = candidates.rows.reshape(-1, len(HOLE_FEATURES))
    is_known &= ~is_real | (rows[:, DEPTH] > _SHALLOWEST)
    is_known &= random.random(len(points)) * len(points) < _MOST_A_SHOT
    return Lesson(rows[is_known], is_real[is_known], np.full(is_known.sum(), weight))


def lesson_of_round(seed: int, index: int) -> Lesson:
    random = np.random.default_rng([seed, index, 102])
    return _joined([lesson_of(*pair, random) for pair in shots_of_round(seed, index)])


def rebuild_cores(seed: int, version: int) -> None:
    rounds = (delayed(lesson_of_round)(seed, index) for index in range(ROUNDS))
    lessons = [*tracked(Parallel(return_as="generator")(rounds), "Simulating cores", ROUNDS)]
    rows, is_real, weights = _joined(lessons[HELD_OUT:])
    detector = fit_detector(HOLE_FEATURES, rows, is_real, seed, _BOOSTING, sample_weight=weights)
    write_ballast("cores", HOLE_FEATURES, rows, is_real, seed)
    card = _card(detector, _joined(lessons[:HELD_OUT]), seed)
    tables = Tables([replace(detector.table, name=CORE)])
    artifact = Artifact(
        CoreRecipe(), tables, card, detector.percentiles, np.zeros(0, np.uint64), {}, detector
    )
    (folder := BUNDLED / "cores" / str(version)).mkdir(parents=True, exist_ok=True)
    write_artifact(artifact, folder)
    print(f"cores:{version} {card.scores.model_dump_json()}")


def _card(detector: Detector, held_out: Lesson, seed: int) -> Card:
    confidences = detector(held_out.rows)
    both = np.column_stack([1 - confidences, confidences])[np.newaxis]
    scores = Predictions(("no_excitation", CORE), held_out.is_real.astype(int), both).scores(
        "the proposed holes of other simulated clouds, faults and all, each as a core or not"
    )
    return Card(
        trained_on="simulated pancakes, boxes and rings, labelled by their phase or drawn. "
        "One view does not show a core's sense of flow",
        simulated=True,
        classes={CORE: detector.trained_on[1]},
        left_out=0,
        seed=seed,
        scores=scores,
    )


def _joined(lessons: list[Lesson]) -> Lesson:
    return Lesson(*map(np.concatenate, zip(*lessons, strict=True)))


if __name__ == "__main__":
    from gaborscope_training.bundled.__main__ import SEED, VERSION

    rebuild_cores(SEED, VERSION)
