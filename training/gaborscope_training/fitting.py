"""Fitting one EBM a class with interpret, and turning each into plain tables."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from interpret.glassbox import ExplainableBoostingClassifier
from joblib import Parallel, delayed, parallel_config

from gaborscope.arrays import Array, Floats, Indices
from gaborscope.model.tables import ClassTable, Tables, Term
from gaborscope_training.selection import BANK_BOOSTING, select_columns

# With its pairs, a class then has about as many terms as a person will read.
MOST_FEATURES = 50
# Features chosen from thousands fit their own rows too well. Scaling the log-odds by this made
# held-out probabilities truer on each of three real sets, and changes no class.
_TRUST_IN_CHOSEN = 0.7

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


def fit_tables(values: Floats, labels: Array, seed: int = 0) -> Tables:
    """Fit each class against the rest, in parallel. The order of the rows changes the result."""
    fits = (delayed(_fit_class)(values, labels, str(name), seed) for name in np.unique(labels))
    return Tables(Parallel()(fits))


def _fit_class(values: Floats, labels: Array, name: str, seed: int) -> ClassTable:
    target = labels == name
    wide = values.shape[1] > MOST_FEATURES
    columns = select_columns(values, target, MOST_FEATURES) if wide else np.arange(values.shape[1])
    booster = fit_booster(values[:, columns], target, BANK_BOOSTING if wide else BOOSTING, seed)
    if wide:
        _scale(booster, _TRUST_IN_CHOSEN)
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


def _scale(booster: Any, factor: float) -> None:
    booster.intercept_ *= factor
    for index in range(len(booster.term_scores_)):
        booster.scale(index, factor)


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
