"""A model's tables as interpret's own classifiers: the way back from `fitting.class_table`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from interpret.glassbox import ExplainableBoostingClassifier

from gaborscope.arrays import Array, Floats
from gaborscope.model.artifact import PERCENTILES
from gaborscope.model.model import Model
from gaborscope.model.tables import ClassTable, Term

_HISTOGRAM_BINS = 20


def to_interpret(model: Model) -> dict[str, ExplainableBoostingClassifier]:
    """Return for each class a fitted classifier of that class (True) against the rest (False).

    Each takes the columns `model.feature_names`, and its `decision_function` is the class's logit.
    """
    return {table.name: _classifier(table, model) for table in model.tables.classes}


def _classifier(table: ClassTable, model: Model) -> Any:
    """interpret has no public way to load tables, so this sets the attributes that `fit` does."""
    names, percentiles, terms = model.feature_names, model.artifact.percentiles, table.terms
    types = ["continuous"] * len(names)
    ebm = ExplainableBoostingClassifier(feature_names=[*names], feature_types=[*types])
    ebm.n_features_in_, ebm.feature_names_in_, ebm.feature_types_in_ = len(names), [*names], types
    ebm.classes_, ebm.link_, ebm.link_param_ = np.array([False, True]), "logit", np.nan
    ebm.intercept_ = np.array([table.intercept])

    ebm.bins_ = [[_cuts(terms, column, axes) for axes in (1, 2)] for column in range(len(names))]
    ebm.term_features_ = [term.columns for term in terms]
    ebm.term_names_ = [term.name for term in model.explainer.terms[table.name]]
    tensors = (_tensors(t, [ebm.bins_[c][len(t.columns) - 1] for c in t.columns]) for t in terms)
    ebm.term_scores_, ebm.standard_deviations_, ebm.bin_weights_ = map(
        list, zip(*tensors, strict=True)
    )
    # An artifact keeps only the mean and the spread of its bags, so there are none.
    ebm.bagged_intercept_ = np.empty(0)
    ebm.bagged_scores_ = [np.empty((0, *scores.shape)) for scores in ebm.term_scores_]

    ebm.feature_bounds_ = percentiles[[0, -1]].T
    histograms = (_histogram(column, terms[0].counts.sum()) for column in percentiles.T)
    ebm.histogram_edges_, ebm.histogram_weights_ = map(list, zip(*histograms, strict=True))
    ebm.unique_val_counts_ = np.zeros(len(names), int)  # not known, but its editing needs them
    ebm.has_fitted_ = True
    return ebm


def _cuts(terms: Sequence[Term], column: int, axes: int) -> Floats:
    """In interpret, all terms with this many axes share a feature's cuts."""
    own = [
        t.cuts[t.columns.index(column)]
        for t in terms
        if column in t.columns and len(t.cuts) == axes
    ]
    return np.unique(np.concatenate([np.empty(0), *own]))


def _tensors(term: Term, shared_cuts: list[Floats]) -> list[Array]:
    """Return its scores, spread and counts on the shared cuts, which may split its own bins."""
    axes = zip(term.cuts, shared_cuts, strict=True)
    cells = np.ix_(*(own.searchsorted(np.append(-np.inf, cuts), "right") for own, cuts in axes))
    pieces = np.zeros(term.counts.shape)
    np.add.at(pieces, cells, 1)
    tensors = term.scores[cells], term.spread[cells], term.counts[cells] / pieces[cells]
    # The first and last of interpret's bins are for missing and unseen values.
    return [np.pad(tensor.astype(float), 1) for tensor in tensors]


def _histogram(percentiles: Floats, rows: int) -> tuple[Floats, Floats]:
    """Return the edges and the counts of the training values, as far as percentiles tell them."""
    edges = np.histogram_bin_edges(percentiles, _HISTOGRAM_BINS)
    shares = np.diff(np.interp(edges[1:], percentiles, PERCENTILES / 100, left=0), prepend=0)
    return edges, np.pad(shares * rows, 1)
