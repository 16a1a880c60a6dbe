"""The training rows that resemble a shot in one term's features.

One bin holds too few rows to go by, so its neighbours are added until there are enough.
"""

from bisect import bisect_left, bisect_right
from functools import cache
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Array
from gaborscope.model.terms import NamedTerm

# Enough for a rate to be known to a tenth, and a fortieth of all rows in a large training set.
_ENOUGH_ROWS, _ENOUGH_SHARE = 30, 0.025
# Rows further off than this share of the bins no longer resemble the shot.
_FURTHEST = 0.2


class SimilarRows(NamedTuple):
    """So many `rows` had low <= value < high in all of `ranges`, and `hits` were of the class."""

    ranges: list[tuple[float, float]]
    rows: int
    hits: int


class TrainingCounts:
    """Holds lists, which are several times quicker than arrays for a few look-ups."""

    def __init__(self, term: NamedTerm) -> None:
        self._edges: list[list[float]] = [edges.tolist() for edges in term.edges]
        self._counts = _running_sums(term.table.counts)
        self._hits = _running_sums(term.table.hits)
        self._rows, self._columns = len(self._counts) - 1, len(self._counts[0]) - 1
        self.overall_share = self._hits[-1][-1] / self._counts[-1][-1]
        self._enough = max(_ENOUGH_ROWS, _ENOUGH_SHARE * self._counts[-1][-1])
        self._radii = range(int(_FURTHEST * max(self._rows, self._columns)))
        self._around_bin = cache(self._widened)

    def around(self, values: list[float]) -> SimilarRows:
        axes = zip(self._edges, values, strict=True)
        row, column, *_ = [bisect_right(e, value, 1, len(e) - 1) - 1 for e, value in axes] + [0]
        return self._around_bin(row, column)

    def _widened(self, row: int, column: int) -> SimilarRows:
        def block(radius: int) -> tuple[int, int, int, int]:
            return (
                row - radius if row > radius else 0,
                row + radius + 1 if row + radius < self._rows else self._rows,
                column - radius if column > radius else 0,
                column + radius + 1 if column + radius < self._columns else self._columns,
            )

        radius = bisect_left(self._radii, self._enough, key=lambda r: _sum(self._counts, *block(r)))
        ends = block(radius)
        ranges = [(e[ends[2 * axis]], e[ends[2 * axis + 1]]) for axis, e in enumerate(self._edges)]
        return SimilarRows(ranges, _sum(self._counts, *ends), _sum(self._hits, *ends))


def _running_sums(table: Array) -> list[list[int]]:
    """Return the summed-area table. A term of one feature has a single column."""
    sums = table.reshape(len(table), -1).cumsum(axis=0).cumsum(axis=1)
    padded: list[list[int]] = np.pad(sums, (1, 0)).tolist()
    return padded


def _sum(sums: list[list[int]], top: int, bottom: int, left: int, right: int) -> int:
    return sums[bottom][right] - sums[bottom][left] - sums[top][right] + sums[top][left]
