"""Fitting one EBM a class with interpret, and turning each into plain tables."""

import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from interpret.glassbox import ExplainableBoostingClassifier
from joblib import Parallel, delayed, parallel_config

from gaborscope.arrays import Array, Floats, Indices
from gaborscope.model.tables import ClassTable, Tables, Term
from gaborscope_training.selection import medians, select_tails, tails_of

# From a table with more features than this, such as the bank's, each class chooses its own.
WIDEST_UNSELECTED = 50

# Fine bins put a threshold within a rare class. The large steps cost no accuracy on these tables.
BOOSTING: dict[str, Any] = {
    "outer_bags": 5,
    "interactions": 10,
    "max_bins": 1024,
    "max_interaction_bins": 32,
    "max_leaves": 3,
    "learning_rate": 0.15,
    "early_stopping_rounds": 30,
    "smoothing_rounds": 3,
    "interaction_smoothing_rounds": 3,
    "max_rounds": 1000,
    # Where the classes separate, one Newton step could otherwise add thousands to a score.
    "max_delta_step": 2.0,
}
# For chosen features. The rounds are fixed: early stopping would hold out rows that the choice has
# already seen, and stop too late. With the limit on a step, they also bound the log-odds.
BOOSTING_OF_CHOSEN: dict[str, Any] = {
    "outer_bags": 4,
    "interactions": 0,
    "max_bins": 32,
    "learning_rate": 0.15,
    "early_stopping_rounds": 0,
    "smoothing_rounds": 20,
    "max_rounds": 20,
    "max_delta_step": 2.0,
}
# Features chosen from thousands fit their own rows too well. Scaling the log-odds by this made
# held-out probabilities truer on real sets, and changes no class.
TRUST_IN_CHOSEN = 0.7
# The terms chosen first are zero at the median of the other classes, and not of all rows. A common
# class that is marked by nothing unusual, such as "flawless", would otherwise have no reasons.
LEADING_TAILS = 3


def fit_tables(values: Floats, labels: Array, seed: int = 0) -> Tables:
    """Fit each class against the rest, in parallel. The order of the rows changes the result."""
    is_wide = values.shape[1] > WIDEST_UNSELECTED
    fit = partial(_fit_on_chosen, tails_of(values)) if is_wide else _fit_on_all
    fits = (delayed(fit)(str(name), values, labels == name, seed) for name in np.unique(labels))
    return Tables(Parallel()(fits))


def _fit_on_all(name: str, values: Floats, target: Array, seed: int) -> ClassTable:
    booster = fit_booster(values, target, BOOSTING, seed)
    return class_table(name, booster, np.arange(values.shape[1]), values, target)


def _fit_on_chosen(tails: Array, name: str, values: Floats, target: Array, seed: int) -> ClassTable:
    """Each term is flat on the side of its feature's median that was not chosen, and zero there.

    So about half of the terms are silent for any one image, which leaves it few reasons.
    """
    chosen = select_tails(tails, target)
    columns = np.unique(chosen // 2)
    own = values[:, columns]
    lowest = np.where(np.isin(2 * columns, chosen), -np.inf, medians(own))
    highest = np.where(np.isin(2 * columns + 1, chosen), np.inf, medians(own))
    booster = fit_booster(own.clip(lowest, highest), target, BOOSTING_OF_CHOSEN, seed)

    is_leading = np.isin(columns, chosen[:LEADING_TAILS] // 2)
    neutral = np.where(is_leading, medians(own[~target]), medians(own))
    offsets = booster.eval_terms(neutral[np.newaxis])[0]
    booster.intercept_ = TRUST_IN_CHOSEN * (booster.intercept_ + offsets.sum())
    for index, offset in enumerate(offsets):
        booster.term_scores_[index] -= offset
        booster.scale(index, TRUST_IN_CHOSEN)
    return class_table(name, booster, columns, values, target)


def fit_booster(
    values: Floats, target: Array, settings: dict[str, Any], seed: int, **of_rows: Floats
) -> Any:
    """`of_rows` are interpret's `sample_weight` and `init_score`."""
    settings = {"feature_types": ["continuous"] * values.shape[1]} | settings
    booster = ExplainableBoostingClassifier(n_jobs=1, random_state=seed, **settings)
    # interpret would otherwise send each of its own steps through a Dask cluster again.
    with warnings.catch_warnings(action="ignore"), parallel_config("sequential"):
        return booster.fit(values, target, **of_rows)


def class_table(
    name: str, booster: Any, columns: Indices, values: Floats, target: Array
) -> ClassTable:
    """Copy interpret's tables. `columns` are those of `values` that the booster was given."""
    terms = [
        _term(booster, index, columns, values, target) for index in range(len(booster.term_scores_))
    ]
    return ClassTable(name, float(booster.intercept_[0]), tuple(terms))


def _term(booster: Any, index: int, columns: Indices, values: Floats, target: Array) -> Term:
    features: Sequence[int] = booster.term_features_[index]
    # A feature has finer cuts for its own term than for pairs, unless they would be the same.
    cuts = tuple(booster.bins_[f][min(len(features), len(booster.bins_[f])) - 1] for f in features)
    # The first and last bins are for missing and unseen values, and our features have neither.
    inner = (slice(1, -1),) * len(features)
    scores = booster.term_scores_[index][inner]
    spread = np.asarray(booster.standard_deviations_[index][inner], np.float32)
    if len(cuts) == 1:
        kept = _useful_cuts(scores)
        bins = np.flatnonzero(np.append(True, kept))
        cuts, scores, spread = (cuts[0][kept],), scores[bins], spread[bins]
    counts, hits = np.zeros((2, *scores.shape), np.int32)
    term = Term(tuple(int(columns[f]) for f in features), cuts, scores, spread, counts, hits)
    np.add.at(counts, term.bins(values), 1)
    np.add.at(hits, term.bins(values[target]), 1)
    return term


def _useful_cuts(scores: Floats) -> Array:
    """Mark the cuts where the score changes, and enough others to show where the data lie."""
    stride = max(len(scores) // 64, 1)
    useful: Array = (np.diff(scores) != 0) | (np.arange(1, len(scores)) % stride == 0)
    return useful
