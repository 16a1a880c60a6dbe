"""Fitting a detector afresh, and teaching one a lab's labels without its forgetting all else.

Teaching boosts on from the detector's own scores, in its own bins, so it never grows. Beside the
lab's candidates lies the ballast: a sample of those that the bundled detector was fitted on, each
of which should keep the confidence that it has.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import poisson

from gaborscope.arrays import Array, Floats
from gaborscope.features.base import Feature
from gaborscope.model.artifact import PERCENTILES
from gaborscope.model.detector import REAL, Detector
from gaborscope.model.tables import Term
from gaborscope_training.fitting import class_table, fit_booster

BALLAST = Path(__file__).with_name("ballast")

# There are many rows and no sharp thresholds, so coarse bins and many pairs do best.
BOOSTING: dict[str, Any] = {
    "outer_bags": 2,
    "interactions": 70,
    "max_bins": 64,
    "max_interaction_bins": 16,
    "max_leaves": 3,
    "learning_rate": 0.1,
    "early_stopping_rounds": 30,
    "smoothing_rounds": 15,
    "interaction_smoothing_rounds": 8,
    "max_rounds": 600,
    "max_delta_step": 2.0,
    "validation_size": 0.1,
}
# A lab has too few shots to hold any out, so the rounds are fixed. The ballast limits them.
_TEACHING: dict[str, Any] = {
    "outer_bags": 1,
    "validation_size": 0,
    "early_stopping_rounds": 0,
    "interactions": 0,
    "max_rounds": 60,
    "smoothing_rounds": 0,
    "max_leaves": 3,
    "learning_rate": 0.15,
    "max_delta_step": 2.0,
}
# The weight of a lab's candidate, where one of the ballast has 1. It was chosen on simulated
# shadows: a larger one removes real excitations along with the phantoms.
_LAB_WEIGHT = 3.0
# A detector is left alone while chance explains its mistakes at this level.
_SIGNIFICANCE = 0.01

# The ballast's size. It is mostly real candidates, since teaching must not forget those.
REAL_ROWS, _SPURIOUS_ROWS = 3000, 1500


class Labelled(NamedTuple):
    """Candidates whose truth is known. `is_new` marks those that the detector has not counted."""

    rows: Floats
    is_real: Array
    is_corrected: Array
    is_new: Array


def fit_detector(
    features: Sequence[Feature],
    rows: Floats,
    is_real: Array,
    seed: int,
    settings: dict[str, Any] = BOOSTING,
    **of_rows: Floats,
) -> Detector:
    """`of_rows` are as for `fit_booster`."""
    booster = fit_booster(rows, is_real, settings, seed, **of_rows)
    table = class_table(REAL, booster, np.arange(len(features)), rows, is_real)
    return Detector(features, table, np.percentile(rows, PERCENTILES, axis=0))


def needs_teaching(detector: Detector, labelled: Labelled) -> bool:
    """Tell whether it contradicts a correction, or errs more often than its confidences say."""
    confidences = detector(labelled.rows)
    is_wrong = (confidences > 0.5) != labelled.is_real
    expected = np.minimum(confidences, 1 - confidences).sum()
    is_too_often = poisson.sf(is_wrong.sum() - 1, expected) < _SIGNIFICANCE
    return bool(is_too_often or (is_wrong & labelled.is_corrected).any())


def taught(detector: Detector, labelled: Labelled, ballast_name: str, seed: int) -> Detector:
    """Return the detector after teaching. `ballast_name` is the recipe's `detector_from`."""
    own = labelled.rows[:, : len(detector.features)]
    ballast = _ballast(ballast_name, tuple(feature.name for feature in detector.features))
    # Each row of the ballast comes as real and as spurious, weighted by its confidence.
    rows, kept = np.vstack([own, ballast, ballast]), detector(ballast).clip(1e-9, 1 - 1e-9)
    is_real = np.concatenate([labelled.is_real, np.repeat([True, False], len(ballast))])
    singles = [t for t in detector.table.terms if len(t.columns) == 1 and len(t.cuts[0])]
    booster = fit_booster(
        rows[:, [term.columns[0] for term in singles]],
        is_real,
        _TEACHING | {"feature_types": [term.cuts[0].tolist() for term in singles]},
        seed,
        sample_weight=np.concatenate([np.full(len(own), _LAB_WEIGHT), kept, 1 - kept]),
        init_score=detector.tables.logits(rows)[:, 0],
    )
    # The first and last of interpret's bins are for missing and unseen values.
    changes = {t.columns: s[1:-1] for t, s in zip(singles, booster.term_scores_, strict=True)}
    new, hits = own[labelled.is_new], own[labelled.is_new & labelled.is_real]
    terms = (_changed(t, changes.get(t.columns, 0.0), new, hits) for t in detector.table.terms)
    intercept = detector.table.intercept + float(booster.intercept_[0])
    percentiles = detector.percentiles.copy()
    percentiles[0] = np.minimum(percentiles[0], own.min(axis=0))
    percentiles[-1] = np.maximum(percentiles[-1], own.max(axis=0))
    table = replace(detector.table, intercept=intercept, terms=tuple(terms))
    return Detector(detector.features, table, percentiles)


def _changed(term: Term, change: Floats | float, rows: Floats, real_rows: Floats) -> Term:
    counts, hits = term.counts.copy(), term.hits.copy()
    np.add.at(counts, term.bins(rows), 1)
    np.add.at(hits, term.bins(real_rows), 1)
    return replace(term, scores=term.scores + change, counts=counts, hits=hits)


@cache
def _ballast(name: str, features: tuple[str, ...]) -> Floats:
    with np.load(BALLAST / f"{name}.npz") as columns:
        return np.column_stack([columns[feature] for feature in features]).astype(float)


def write_ballast(
    name: str, features: Sequence[Feature], rows: Floats, is_real: Array, seed: int
) -> None:
    """`name` is a recipe's `detector_from`. The rest is what `fit_detector` was given."""
    random = np.random.default_rng(seed)
    real, spurious = (random.permutation(rows[chosen]) for chosen in (is_real, ~is_real))
    sample = np.vstack([real[:REAL_ROWS], spurious[:_SPURIOUS_ROWS]]).astype(np.float32)
    columns = {feature.name: values for feature, values in zip(features, sample.T, strict=True)}
    BALLAST.mkdir(exist_ok=True)
    np.savez_compressed(BALLAST / f"{name}.npz", allow_pickle=False, **columns)
