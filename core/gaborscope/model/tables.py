"""One-versus-rest Explainable Boosting Machines, as plain look-up tables.

A class's logit is its intercept plus one look-up a term. Predicting and explaining are that sum.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from gaborscope.arrays import Array, Floats, Indices
from gaborscope.jit import compiled


@dataclass(frozen=True)
class Term:
    """A table over one or two features, given as columns of the recipe.

    Each axis has one bin more than it has cuts, and a value equal to a cut is in the upper bin.
    `scores` are log-odds and `spread` their standard deviation over the bags. `counts` are the
    training rows in each bin, and `hits` those among them that were of this term's class.
    """

    columns: tuple[int, ...]
    cuts: tuple[Floats, ...]
    scores: Floats
    spread: Array
    counts: Array
    hits: Array

    def bins(self, values: Floats) -> tuple[Indices, ...]:
        """Return the index into the tables of one row of features, or of each of several."""
        pairs = zip(self.columns, self.cuts, strict=True)
        return tuple(cuts.searchsorted(values[..., column], "right") for column, cuts in pairs)

    @property
    def importance(self) -> float:
        """The mean size of the contribution over the training rows."""
        return float((np.abs(self.scores) * self.counts).sum() / max(self.counts.sum(), 1))


@dataclass(frozen=True)
class ClassTable:
    name: str
    intercept: float
    terms: tuple[Term, ...]


class Tables:
    """All classes' terms, also laid end to end so that one compiled loop scores them."""

    def __init__(self, classes: Sequence[ClassTable]) -> None:
        self.classes = tuple(classes)
        self.names = tuple(table.name for table in classes)
        self.terms = tuple(term for table in classes for term in table.terms)
        self._intercepts = np.array([table.intercept for table in classes])
        self._starts = np.cumsum([0, *(len(table.terms) for table in classes)])
        self._cuts = np.concatenate([cuts for term in self.terms for cuts in term.cuts])
        self._scores = np.concatenate([term.scores.ravel() for term in self.terms])
        self._layout = _layout(self.terms)

    @property
    def has_rivals(self) -> bool:
        """A lone class is certain. Its table is the detector's, and says why a thing is real."""
        return len(self.classes) > 1

    def contributions(self, rows: ArrayLike) -> Floats:
        """Return the log-odds from each of `terms`, for each row of features."""
        rows = np.array(rows, float, order="C", ndmin=2)
        return _look_up(rows, self._layout, self._cuts, self._scores)

    def by_class(self, contributions: Floats) -> list[Floats]:
        """Split one row's contributions into those of each class."""
        return [contributions[start:end] for start, end in pairwise(self._starts.tolist())]

    def logits(self, rows: ArrayLike) -> Floats:
        return self.summed(self.contributions(rows))

    def summed(self, contributions: Floats) -> Floats:
        """Return the logits that each row of contributions and the intercepts add up to."""
        return _summed(contributions, self._starts, self._intercepts)

    def probabilities(self, rows: Floats | Sequence[Floats]) -> Floats:
        return _probabilities(self.logits(rows)) if self.has_rivals else np.ones((len(rows), 1))


@compiled
def _summed(contributions: Floats, starts: Indices, intercepts: Floats) -> Floats:
    logits = np.empty((len(contributions), len(intercepts)))
    for row, of in np.ndindex(logits.shape):
        logits[row, of] = intercepts[of] + contributions[row, starts[of] : starts[of + 1]].sum()
    return logits


@compiled
def _probabilities(logits: Floats) -> Floats:
    """Return each class's sigmoid over the sum of all classes' sigmoids."""
    shares = np.empty_like(logits)
    for row in range(len(logits)):
        # Over the largest, the sigmoids cannot all underflow.
        least, total = np.logaddexp(0.0, -logits[row].max()), 0.0
        for of in range(logits.shape[1]):
            shares[row, of] = np.exp(least - np.logaddexp(0.0, -logits[row, of]))
            total += shares[row, of]
        for of in range(logits.shape[1]):
            shares[row, of] /= total
    return shares


def _layout(terms: Sequence[Term]) -> Indices:
    """A row a term: its first score, then (column, first cut, number of cuts) for two axes."""
    layout = np.zeros((len(terms), 7), np.intp)
    first_score = first_cut = 0
    for row, term in zip(layout, terms, strict=True):
        row[0] = first_score
        first_score += term.scores.size
        for axis, (column, cuts) in enumerate(zip(term.columns, term.cuts, strict=True)):
            row[1 + 3 * axis : 4 + 3 * axis] = column, first_cut, len(cuts)
            first_cut += len(cuts)
    return layout


@compiled
def _look_up(rows: Floats, layout: Indices, cuts: Floats, scores: Floats) -> Floats:
    out = np.empty((len(rows), len(layout)))
    for row in range(len(rows)):
        for term in range(len(layout)):
            cell = 0
            for axis in (1, 4):
                value = rows[row, layout[term, axis]]
                first, count = layout[term, axis + 1], layout[term, axis + 2]
                # A binary search with no branch on the value, which a processor could not foresee.
                below, left = 0, count
                while left:
                    is_above = value >= cuts[np.uintp(first + below + left // 2)]
                    below, left = below + is_above * (left - left // 2), left // 2
                cell = cell * (count + 1) + below
            out[row, term] = scores[layout[term, 0] + cell]
    return out
