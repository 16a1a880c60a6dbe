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
# A candidate is an excitation if it lies within so many of its widths, and is no wider than this.
_NEAR, _WIDEST = 1.3, 2.6
# Stands for an index where there is none.
NONE = -1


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


def taking(indices: Sequence[int]) -> Judge:
    """Return a judge that takes just these candidates, to measure those that a label names."""
    return lambda rows: np.isin(np.arange(len(rows)), indices).astype(float)


def matches(reading: Reading, truths: Sequence[Truth], stripes: bool = True) -> dict[int, Truth]:
    """Return the truth of each candidate that has one."""
    places = np.array([(truth.x, truth.y, truth.width) for truth in truths]).reshape(-1, 3)
    paired = zip(pair_up(reading, places, stripes), truths, strict=True)
    return dict(sorted((index, truth) for index, truth in paired if index != NONE))


def pair_up(reading: Reading, places: Floats, stripes: bool) -> list[int]:
    """Return the candidate, or NONE, of each x, y and width. A width of 0 is not known."""
    own = reading.candidates.places[:, 2] * reading.candidates.view.column_step
    widths = np.where(places[:, 2:] > 0, places[:, 2:], own)
    apart = distances(reading, places, stripes)
    is_near = (apart < _NEAR * widths + 0.5) & (own < _WIDEST * widths + 1)
    misses = np.where(is_near, apart / widths + np.abs(np.log(own / widths)), np.inf)
    paired = []
    for row in misses:
        paired.append(int(row.argmin()) if np.isfinite(row).any() else NONE)
        if paired[-1] != NONE:
            misses[:, paired[-1]] = np.inf
    return paired


def distances(reading: Reading, places: Floats, stripes: bool) -> Floats:
    """Return each place's distance from each candidate. A stripe's is only along the axis."""
    candidates, turn = reading.candidates, math.radians(reading.angle)
    points = np.array([*map(candidates.point, range(len(candidates)))]).reshape(-1, 2)
    dx, dy = (points[:, axis] - places[:, [axis]] for axis in (0, 1))
    apart: Floats = (
        np.abs(dx * math.cos(turn) + dy * math.sin(turn)) if stripes else np.hypot(dx, dy)
    )
    return apart
