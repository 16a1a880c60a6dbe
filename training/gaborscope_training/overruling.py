"""Making a few corrections count among thousands of other shots.

Where a lab draws the line between two classes elsewhere, its corrections are outvoted, and copies
of them would only be memorised. So the other shots that they contradict are left out instead.
"""

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from gaborscope.arrays import Floats, Indices
from gaborscope_training.table import FeatureTable

_TREES = 60
# Each tree sees so few other shots that the corrections win wherever they are common.
_OTHERS_A_CLASS = 25
_TELLING_FALL = 0.3


def overruled(table: FeatureTable, rows: Indices, seed: int) -> Indices:
    """Return those of `rows` whose label loses its majority once the corrections have a vote."""
    corrections, others = rows[table.corrected[rows]], rows[~table.corrected[rows]]
    if not len(corrections) or not len(others):
        return others[:0]
    before = _support(table, others, corrections[:0], seed)
    after = _support(table, others, corrections, seed)
    lost = (after < 0.5) & (before - after > _TELLING_FALL)
    # The best supported half of each class always stays, so that no class is given up.
    for name in np.unique(table.labels[others]):
        members = np.flatnonzero(table.labels[others] == name)
        lost[members[np.argsort(after[members], kind="stable")[len(members) // 2 :]]] = False
    return others[lost]


def _support(table: FeatureTable, others: Indices, corrections: Indices, seed: int) -> Floats:
    """Return the share of small trees that give each of `others` its own label."""
    random = np.random.default_rng(seed)
    size = _OTHERS_A_CLASS * len(table.learnable_classes)
    values, labels = table.values[others], table.labels[others]
    votes = np.zeros(len(others))
    for index in range(_TREES):
        rows = np.concatenate([corrections, random.choice(others, size)])
        tree = DecisionTreeClassifier(min_samples_leaf=3, max_features=0.5, random_state=index)
        votes += tree.fit(table.values[rows], table.labels[rows]).predict(values) == labels
    return votes / _TREES
