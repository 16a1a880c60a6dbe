"""One-versus-rest Explainable Boosting Machines, as plain look-up tables.

A class's logit is its intercept plus one look-up a term. Predicting and explaining are that sum.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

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

    def contributions(self, rows: Floats) -> Floats:
        """Return the log-odds from each of `terms`, for each row of features."""
        rows = np.array(rows, float, order="C", ndmin=2)
        return _look_up(rows, self._layout, self._cuts, self._scores)

    def by_class(self, contributions: Floats) -> list[Floats]:
        """Split one row's contributions into those of each class."""
        return [contributions[start:end] for start, end in pairwise(self._starts.tolist())]

    def logits(self, rows: Floats) -> Floats:
        return self.summed(self.contributions(rows))

    def summed(self, contributions: Floats) -> Floats:
        """Return the logits that these contributions and the intercepts add up to."""
        sums: Floats = np.add.reduceat(contributions, self._starts[:-1], axis=-1)
        sums += self._intercepts
        return sums

    def probabilities(self, rows: Floats) -> Floats:
        return probabilities_of(self.logits(rows)) if self.has_rivals else np.ones((len(rows), 1))


def probabilities_of(logits: Floats) -> Floats:
    """Return each class's sigmoid over the sum of all classes' sigmoids."""
    logarithms = -np.logaddexp(0, -logits)
    sigmoids: Floats = np.exp(logarithms - logarithms.max(axis=-1, keepdims=True))
    sigmoids /= sigmoids.sum(axis=-1, keepdims=True)
    return sigmoids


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
                low, high = 0, count
                while low < high:
                    middle = (low + high) // 2
                    if value >= cuts[first + middle]:
                        low = middle + 1
                    else:
                        high = middle
                cell = cell * (count + 1) + low
            out[row, term] = scores[layout[term, 0] + cell]
    return out
