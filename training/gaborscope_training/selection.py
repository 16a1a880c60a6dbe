"""Choosing, from a wide table, the few features that tell one class from the rest."""

from typing import Any

import numpy as np

from gaborscope.arrays import Array, Floats, Indices

# Keyword arguments of ExplainableBoostingClassifier for the columns chosen here.
BANK_BOOSTING: dict[str, Any] = {
    "interactions": 10,
    "outer_bags": 4,
    "max_bins": 64,
    "max_interaction_bins": 16,
}


def select_columns(values: Floats, target: Array, limit: int) -> Indices:
    """Return, in rising order, up to `limit` columns that together predict the boolean `target`."""
    from scipy.stats import rankdata

    ranks = rankdata(values, axis=0)
    separation = abs(ranks[target].mean(axis=0) - ranks.mean(axis=0))
    return np.sort(np.argsort(-separation, kind="stable")[:limit])
