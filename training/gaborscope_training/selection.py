"""Choosing, from a wide table, the few features that tell one class from the rest.

Features join a penalised logistic model one at a time, each for what it adds to those before it.
That model is additive, like the EBM that it chooses for, but is far quicker to fit.
"""

from typing import Any

import numpy as np
from scipy.special import expit
from scipy.stats import rankdata

from gaborscope.arrays import Array, Floats, Indices

# Keyword arguments of ExplainableBoostingClassifier for the columns chosen here. The rounds are
# fixed: early stopping would hold out rows that the choice has already seen, and stop too late.
BANK_BOOSTING: dict[str, Any] = {
    "interactions": 10,
    "outer_bags": 4,
    "early_stopping_rounds": 0,
    "learning_rate": 0.04,
    "max_rounds": 60,
    "smoothing_rounds": 60,
    "max_bins": 64,
    "max_interaction_bins": 16,
}

# Only the columns that do best alone compete. The rest would mostly be chosen for their noise.
SHORTLIST_PER_CHOICE = 10
PENALTY = 15.0
# Below 1, a bend in a feature's effect needs more evidence than a slope.
BEND_WEIGHT = 0.6


def select_columns(values: Floats, target: Array, limit: int) -> Indices:
    """Return, in rising order, up to `limit` columns that together predict the boolean `target`.

    Constant columns are chosen only if there are no others.
    """
    varying = np.flatnonzero(np.ptp(values, axis=0) > 0)
    if len(varying) <= limit:
        return varying if len(varying) else np.arange(1)
    shapes = _slopes_and_bends(values[:, varying])
    outcome = target.astype(np.float32)
    alone = np.square((outcome - outcome.mean()) @ shapes).sum(axis=0)
    shortlist = np.argsort(-alone, kind="stable")[: SHORTLIST_PER_CHOICE * limit]
    chosen = _choose_in_turn(np.ascontiguousarray(shapes[:, :, shortlist]), outcome, limit)
    return np.sort(varying[shortlist[chosen]])


def _slopes_and_bends(values: Floats) -> Array:
    """Return (2, rows, columns): the standardised ranks, and a parabola of them.

    An EBM sees only the order of a feature's values. The parabola finds a class in the middle.
    """
    ranks = rankdata(values, axis=0).astype(np.float32)
    slopes = (ranks - ranks.mean(axis=0)) / ranks.std(axis=0)
    return np.array([slopes, BEND_WEIGHT * (slopes**2 - 1)])


def _choose_in_turn(shapes: Array, outcome: Array, count: int) -> list[int]:
    squares = shapes**2
    design = np.ones((len(outcome), 1), np.float32)
    share = (outcome.sum() + 1) / (len(outcome) + 2)
    weights = np.array([np.log(share / (1 - share))], np.float32)
    chosen: list[int] = []
    for _ in range(count):
        weights, inverse_curvature = _refit(design, outcome, weights)
        probability = expit(design @ weights)
        variance = probability * (1 - probability)
        # The score test: a column's pull on the errors, over the part of it that is new.
        overlap = (design.T * variance) @ shapes
        novelty = variance @ squares - (overlap * (inverse_curvature @ overlap)).sum(axis=1)
        gain = (np.square((outcome - probability) @ shapes) / (novelty + PENALTY)).sum(axis=0)
        gain[chosen] = -np.inf
        chosen.append(int(gain.argmax()))
        design = np.hstack([design, shapes[:, :, chosen[-1]].T])
        weights = np.pad(weights, (0, len(shapes)))
    return chosen


def _refit(design: Array, outcome: Array, weights: Array) -> tuple[Array, Array]:
    """Return better weights and the loss's inverse curvature. Column 0 is the intercept."""
    penalty = np.full_like(weights, PENALTY)
    penalty[0] = 0.1
    # Two Newton steps suffice, since the weights were the best ones a column ago.
    for _ in range(2):
        probability = expit(design @ weights)
        curvature = (design.T * (probability * (1 - probability))) @ design + np.diag(penalty)
        inverse = np.linalg.inv(curvature)
        weights = weights + inverse @ (design.T @ (outcome - probability) - penalty * weights)
    return weights, inverse
