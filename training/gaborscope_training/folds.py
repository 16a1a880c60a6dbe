"""Which rows each model is fitted on and which it is scored on, and the fitting of them all."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from joblib import delayed
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from gaborscope.arrays import Indices
from gaborscope.errors import InvalidInputError
from gaborscope.model.tables import Tables
from gaborscope_training.fitting import fit_tables
from gaborscope_training.identity.matching import components, equal_pairs
from gaborscope_training.table import FeatureTable
from gaborscope_training.workers import results_of, tracked


class Fold(NamedTuple):
    """Rows of a table. Within one repeat no row is held out twice, and no shot is on both sides."""

    fitted: Indices
    held_out: Indices
    repeat: int = 0


class Plan(NamedTuple):
    """`method` says in words how the rows are held out. A plan for one `part` names it."""

    method: str
    folds: list[Fold]
    part: str = ""


def cross_validation(table: FeatureTable, folds: int, repeats: int, seed: int) -> Plan:
    """Plan repeated stratified folds, in which the rows of one group stay together."""
    groups, strata = group_numbers(table), table.labels
    count = len(set(groups))
    is_grouped = count < len(table)
    if count < 2:
        raise InvalidInputError(
            "All images are in one group, so none can be held out. Give several groups, or none."
        )
    if (largest := np.unique(strata, return_counts=True)[1].max()) < 2:
        strata, largest = np.zeros(len(table)), len(table)
    folds = min(folds, count, largest)
    random, planned = np.random.RandomState(seed), []
    splitter = StratifiedGroupKFold if is_grouped else StratifiedKFold
    for repeat in range(repeats):
        # A class with fewer images than there are folds is still held out once in each repeat.
        with warnings.catch_warnings(action="ignore"):
            splits = splitter(folds, shuffle=True, random_state=random)
            pairs = list(splits.split(strata, strata, groups))
        planned += [Fold(fitted, held_out, repeat) for fitted, held_out in pairs if len(held_out)]
    by_group = is_grouped and any(sample.group for sample in table.samples)
    method = f"{folds}-fold stratified cross-validation{' by group' if by_group else ''}"
    return Plan(method if repeats == 1 else f"{repeats} repeats of {method}", planned)


def hold_out(table: FeatureTable, part: str) -> Plan:
    """Plan one model for a part of the data's own split. None is ever fitted on the test part."""
    fitted = np.flatnonzero((table.parts != part) & (table.parts != "test"))
    return Plan(f"the {part} part", [Fold(fitted, np.flatnonzero(table.parts == part))], part)


def fit_each(table: FeatureTable, subsets: Sequence[Indices], seed: int) -> list[Tables]:
    """Fit the classes on each subset of the rows."""
    for rows in subsets:
        if len(np.unique(table.labels[rows])) < 2:
            raise InvalidInputError(
                "With some groups or a part held out, fewer than two classes are left to train on. "
                "Spread each class over several groups, and put it in the train part."
            )
    fits = (delayed(fit_tables)(table.values[rows], table.labels[rows], seed) for rows in subsets)
    if len(subsets) == 1:
        # One fit spreads its classes over the workers itself.
        return [fit(*arguments) for fit, arguments, _ in fits]
    return list(tracked(results_of(fits), f"Fitting {len(subsets)} models", len(subsets)))


def group_numbers(table: FeatureTable) -> Indices:
    """Number the groups by their first rows. Rows that may be one shot are in one group too."""
    names = np.array([sample.group for sample in table.samples])
    pairs = [pair for pair in equal_pairs(names) if names[pair[0]]]
    return components(len(table), pairs + equal_pairs(table.identities.suspects[table.positions]))
