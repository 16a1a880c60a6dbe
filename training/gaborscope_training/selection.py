"""Choosing, from a wide table, the few features that tell one class from the rest.

What is chosen is a tail of a feature: its high values or its low ones. Tails join a penalised
logistic model one at a time, each for what it adds to those before it. That model is additive,
like the EBM that it chooses for, but is far quicker to fit.

The numbers here were chosen by cross-validation on the three sets of docs/other-images.md.
"""

import numpy as np
from scipy.special import expit, logit
from scipy.stats import rankdata

from gaborscope.arrays import Array, Floats, Indices
from gaborscope.features.bank.recipe import BankRecipe

MOST_TAILS = 50
# Only the tails that do best alone compete. The rest would mostly be chosen for their noise.
SHORTLIST = 800
# The rank, from 0 to 1, at which a tail starts to rise as a parabola.
TAIL_START = 0.25
# Ridge penalties, on tails of unit variance. The intercept's only keeps it finite.
PENALTY, INTERCEPT_PENALTY = 15.0, 0.1
# In most of a class's rows, so many terms should carry half of the evidence. The margin is for the
# EBM, which spreads it a little more evenly than this model does.
REASONS, REASONS_SHARE = BankRecipe.most_reasons, 0.52
# A tail with this score statistic joins all the same, because the answers would suffer without it.
# By chance, one tail in a thousand reaches it (chi-squared, one degree of freedom).
DECISIVE_GAIN = 10.8


def tails_of(values: Floats) -> Array:
    """Return (rows, 2 x columns): for each column how low its values are, then how high.

    An EBM sees only the order of a feature's values, so these are functions of the ranks. A tail
    with no value beyond the median is all zeros.
    """
    ranks = ((rankdata(values, axis=0) - 0.5) / len(values)).astype(np.float32)
    tails = np.square((np.dstack([1 - ranks, ranks]) - TAIL_START).clip(min=0))
    exists = np.dstack([values.min(axis=0), values.max(axis=0)]) != medians(values)[:, np.newaxis]
    scaled: Array = np.divide(tails, tails.std(axis=0), out=np.zeros_like(tails), where=exists)
    return scaled.reshape(len(values), -1)


def medians(values: Floats) -> Floats:
    """Return each column's median, as a value that the column holds."""
    middle: Floats = np.quantile(values, 0.5, axis=0, method="lower")
    return middle


def select_tails(tails: Array, target: Array, limit: int = MOST_TAILS) -> Indices:
    """Return up to `limit` columns of `tails` that together predict the boolean `target`.

    If all are zeros, it is the first.
    """
    existing = np.flatnonzero(tails.any(axis=0))
    if not len(existing):
        return np.arange(1)
    outcome = target.astype(np.float32)
    alone = abs((outcome - outcome.mean()) @ tails)[existing]
    shortlist = existing[np.argsort(-alone, kind="stable")[:SHORTLIST]]
    return shortlist[_choose_in_turn(tails[:, shortlist], outcome, min(limit, len(shortlist)))]


def _choose_in_turn(tails: Array, outcome: Array, limit: int) -> list[int]:
    """Stop before a tail that would spread the evidence too thinly, unless it is decisive."""
    squares = tails**2
    design = np.ones((len(outcome), 1), np.float32)
    share = (outcome.sum() + 1) / (len(outcome) + 2)
    weights, inverse_curvature = _refit(design, outcome, logit([share]).astype(np.float32))
    chosen: list[int] = []
    for _ in range(limit):
        probability = expit(design @ weights)
        variance = probability * (1 - probability)
        # The score test: a tail's pull on the errors, over the part of it that is new.
        overlap = (design.T * variance) @ tails
        novelty = variance @ squares - (overlap * (inverse_curvature @ overlap)).sum(axis=0)
        gain = np.square((outcome - probability) @ tails) / (novelty + PENALTY)
        gain[chosen] = -np.inf
        best = int(gain.argmax())
        design = np.column_stack([design, tails[:, best]])
        weights, inverse_curvature = _refit(design, outcome, np.pad(weights, (0, 1)))
        if gain[best] < DECISIVE_GAIN and _is_spread_thinly((design * weights)[outcome > 0, 1:]):
            break
        chosen.append(best)
    return chosen


def _is_spread_thinly(contributions: Array) -> bool:
    """Whether, in most rows, the strongest terms carry less than their share of the evidence."""
    sizes = np.sort(abs(contributions), axis=1)
    is_thin = sizes[:, -REASONS:].sum(axis=1) < REASONS_SHARE * sizes.sum(axis=1)
    return bool(2 * is_thin.sum() > len(is_thin))


def _refit(design: Array, outcome: Array, weights: Array) -> tuple[Array, Array]:
    """Return better weights and the loss's inverse curvature. Column 0 is the intercept."""
    penalty = np.full_like(weights, PENALTY)
    penalty[0] = INTERCEPT_PENALTY
    # Two Newton steps suffice, since the weights were the best ones a column ago.
    for _ in range(2):
        probability = expit(design @ weights)
        curvature = (design.T * (probability * (1 - probability))) @ design + np.diag(penalty)
        inverse = np.linalg.inv(curvature)
        weights = weights + inverse @ (design.T @ (outcome - probability) - penalty * weights)
    return weights, inverse
