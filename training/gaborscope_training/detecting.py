"""Fitting a detector: which candidates are the real excitations, and the EBM that tells."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from gaborscope.arrays import Array, Floats
from gaborscope.features.candidates import Judge
from gaborscope.features.declaration import Feature
from gaborscope.features.reading import Reading
from gaborscope.model.artifact import PERCENTILES
from gaborscope.model.detector import REAL, Detector
from gaborscope_training.fitting import class_table, fit_booster
from gaborscope_training.simulation.truth import Truth

# There are many rows and no sharp thresholds, so coarse bins and many pairs do best.
BOOSTING: dict[str, Any] = {
    "outer_bags": 2,
    "interactions": 40,
    "max_bins": 64,
    "max_interaction_bins": 16,
    "max_leaves": 3,
    "learning_rate": 0.12,
    "early_stopping_rounds": 20,
    "smoothing_rounds": 15,
    "interaction_smoothing_rounds": 8,
    "max_rounds": 400,
    "max_delta_step": 2.0,
    "validation_size": 0.1,
}
# A candidate is an excitation if it lies within so many of its widths, and is no wider than this.
_NEAR, _WIDEST = 1.3, 2.6


def fit_detector(features: Sequence[Feature], rows: Floats, is_real: Array, seed: int) -> Detector:
    booster = fit_booster(rows, is_real, BOOSTING, seed)
    table = class_table(REAL, booster, np.arange(len(features)), rows, is_real)
    return Detector(features, table, np.percentile(rows, PERCENTILES, axis=0))


def taking(indices: Sequence[int]) -> Judge:
    """Return a judge that takes just these candidates, to measure those that a label names."""
    return lambda rows: np.isin(np.arange(len(rows)), indices).astype(float)


def matches(reading: Reading, truths: Sequence[Truth]) -> dict[int, Truth]:
    """Return the truth of each candidate that has one. A stripe's place is only along the axis."""
    candidates, turn = reading.candidates, math.radians(reading.angle)
    matched: dict[int, Truth] = {}
    for truth in truths:
        misses = {}
        for index in set(range(len(candidates))) - matched.keys():
            (x, y), width = candidates.point(index), candidates.width(index)
            along = abs((x - truth.x) * math.cos(turn) + (y - truth.y) * math.sin(turn))
            if along < _NEAR * truth.width + 0.5 and width < _WIDEST * truth.width + 1:
                misses[index] = along / truth.width + abs(math.log(width / truth.width))
        if misses:
            matched[min(misses, key=misses.__getitem__)] = truth
    return dict(sorted(matched.items()))
