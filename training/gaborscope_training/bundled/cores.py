"""The bundled model `cores`. To rebuild it alone: `python -m gaborscope_training.bundled.cores`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from joblib import delayed
from numpy.random import Generator
from scipy.spatial.distance import cdist

from gaborscope.arrays import Array, Floats
from gaborscope.features.cores.catalogue import COLUMNS, DEPTH, HOLE_FEATURES
from gaborscope.features.cores.recipe import CORE, CoreRecipe
from gaborscope.images.shot import Shot
from gaborscope.model.artifact import Artifact, write_artifact
from gaborscope.model.card import Card
from gaborscope.model.detector import Detector
from gaborscope.model.store import BUNDLED
from gaborscope.model.tables import Tables
from gaborscope_training.candidates import taking
from gaborscope_training.detector import BOOSTING, REAL_ROWS, fit_detector, write_ballast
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
from gaborscope_training.workers import results_of, tracked

ROUNDS, HELD_OUT = 60, 4
# A shot counts for at most so many cores, so that lattices do not outweigh all.
_MOST_A_SHOT = 25
# In radii. Further out the phase also winds where there are no atoms to show a hole.
_FURTHEST = 0.87
# The numbers below were chosen on other simulated clouds than those of the benchmark.
# Sound makes holes with less `hole_depth` or `vouched_depth`, so nothing shows those to be cores.
# One of the last depth is deeper than sound, whatever bumps the cloud has.
_SHALLOWEST, _LEAST_VOUCHED, _DEEP = 0.18, 0.2, 0.45
# As a share of the peak. Where the cloud is thinner, a pixel's noise digs as deep as a core.
_THINNEST = 0.16
# The weights of a shot with cores and of one without. A phantom in an empty cloud changes the
# status, and the plainer and truer the shot, the less a mistake is forgiven.
_PLAIN, _DRAWN, _POOR, _STRIPED = (8.0, 60.0), (3.0, 8.0), (1.0, 2.0), 8.0
# Of the holes: the share that a rough detector learns from, and the least shares of the real
# and of the spurious ones that are kept. One whose weighted error reaches the last is always kept.
_ROUGH_SHARE, _LEAST_KEPT, _TELLING_ERROR = 0.03, (0.1, 0.01), 0.1
_ROUGH_BOOSTING = BOOSTING | {"outer_bags": 1, "interactions": 10}
_BOOSTING = BOOSTING | {
    "outer_bags": 3,
    "max_bins": 48,
    "max_interaction_bins": 12,
    "min_samples_leaf": 10,
    "reg_lambda": 5.0,
}
_DUSTY = replace(variety.ANY_CROP, dust=(0.15, 0.6))


class CoreLesson(NamedTuple):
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
    # Sound that mimics a core is rare, so it takes many clouds to show enough of it.
    for _ in range(10):
        cloud = plain_cloud(random, 0)
        yield from ((plain_shot(cloud, random), _PLAIN[1]) for _ in range(3))
    for _ in range(50):
        cloud = drawn_cloud(random)
        for take, weights in (plain_shot, _DRAWN), (poor_shot, _POOR), (speckled_shot, _POOR):
            yield take(cloud, random), weights[not len(cloud.cores)]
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


def lesson_of(shot: CoreShot, weight: float) -> CoreLesson:
    candidates = CoreRecipe().read(Shot.of(shot.image), taking([])).candidates
    points = np.column_stack(candidates.view.point(*candidates.places[:, :2].T))
    found, cores = shot.paired(points, 1 + 0.4 * shot.width)
    is_real = np.isin(np.arange(len(points)), found)
    # Beside a core that has no candidate of its own, a hole may be that core, or two merged.
    missed = np.delete(shot.cores, cores, axis=0)
    is_known = is_real | (cdist(points, missed) > 1.2 * shot.width).all(axis=1)
    is_known[found[shot.distance(shot.cores[cores]) > _FURTHEST]] = False
    rows = candidates.rows.reshape(-1, len(HOLE_FEATURES))
    depth, vouched = rows[:, DEPTH], rows[:, COLUMNS["vouched_depth"]]
    is_known &= ~is_real | (depth > np.where(vouched > _LEAST_VOUCHED, _SHALLOWEST, _DEEP))
    is_known &= ~is_real | (rows[:, COLUMNS["hole_surround"]] > _THINNEST)
    weight *= _MOST_A_SHOT / max(len(found), _MOST_A_SHOT)
    return CoreLesson(rows[is_known], is_real[is_known], np.full(is_known.sum(), weight))


def lesson_of_round(seed: int, index: int) -> CoreLesson:
    return _joined([lesson_of(*pair) for pair in shots_of_round(seed, index)])


def thinned(lesson: CoreLesson, seed: int) -> CoreLesson:
    """Keep the holes that a rough detector gets wrong, and a weighted sample of the plain rest."""
    (rows, is_real, weights), random = lesson, np.random.default_rng([seed, 102])
    few = random.random(len(rows)) < _ROUGH_SHARE
    rough = fit_detector(HOLE_FEATURES, rows[few], is_real[few], seed, _ROUGH_BOOSTING)
    errors = weights * np.abs(is_real - rough(rows))
    chances = np.clip(errors / _TELLING_ERROR, np.where(is_real, *_LEAST_KEPT), 1)
    kept = random.random(len(rows)) < chances
    weights = (weights / chances)[kept]
    return CoreLesson(rows[kept], is_real[kept], weights / weights.mean())


def rebuild_cores(seed: int, version: int) -> None:
    rounds = (delayed(lesson_of_round)(seed, index) for index in range(ROUNDS))
    lessons = [*tracked(results_of(rounds), "Simulating cores", ROUNDS)]
    lesson = _joined(lessons[HELD_OUT:])
    rows, is_real, weights = thinned(lesson, seed)
    detector = fit_detector(HOLE_FEATURES, rows, is_real, seed, _BOOSTING, sample_weight=weights)
    _write_ballast(lesson, seed)
    card = _card(detector, _joined(lessons[:HELD_OUT]), seed)
    tables = Tables([replace(detector.table, name=CORE)])
    artifact = Artifact(
        CoreRecipe(), tables, card, detector.percentiles, np.zeros(0, np.uint64), {}, detector
    )
    (folder := BUNDLED / "cores" / str(version)).mkdir(parents=True, exist_ok=True)
    write_artifact(artifact, folder)
    print(f"cores:{version} {card.scores.model_dump_json()}")


def _write_ballast(lesson: CoreLesson, seed: int) -> None:
    """A lab's speck is a lone and prominent hole, so such cores are the first to be forgotten."""
    rows, is_real, _ = lesson
    risk = is_real * (rows[:, COLUMNS["local_prominence"]] / rows[:, COLUMNS["twin_holes"]]) ** 2
    kept, random = ~is_real, np.random.default_rng([seed, 103])
    kept[random.choice(len(rows), REAL_ROWS, replace=False, p=risk / risk.sum())] = True
    write_ballast("cores", HOLE_FEATURES, rows[kept], is_real[kept], seed)


def _card(detector: Detector, held_out: CoreLesson, seed: int) -> Card:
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


def _joined(lessons: list[CoreLesson]) -> CoreLesson:
    return CoreLesson(*map(np.concatenate, zip(*lessons, strict=True)))


if __name__ == "__main__":
    from gaborscope_training.bundled.__main__ import SEED, VERSION

    rebuild_cores(SEED, VERSION)
