"""Whether a candidate is a real excitation: one EBM, read and explained as a class's is."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from gaborscope.arrays import Floats
from gaborscope.features.base import Feature
from gaborscope.features.reading import Candidates
from gaborscope.jit import compiled
from gaborscope.model.answers import DecidingTerm
from gaborscope.model.reasons import Reasons
from gaborscope.model.tables import ClassTable, Tables
from gaborscope.model.terms import NamedTerm, contributions_of, named_terms

REAL, NOUN = "real", "candidates"


class Detector:
    """A `Judge`. `features` are the first so many of its recipe's `candidate_features`.

    `percentiles` are those of its training candidates, with a column for each feature.
    """

    def __init__(self, features: Sequence[Feature], table: ClassTable, percentiles: Floats) -> None:
        self.features, self.table, self.percentiles = tuple(features), table, percentiles
        self.tables = Tables([table])

    def __call__(self, rows: Floats) -> Floats:
        return _sigmoids(self.tables.logits(rows))

    def __reduce__(self) -> tuple[Any, ...]:
        """Training sends it to its workers, which need the tables and not the features' wording."""
        features = [replace(feature, wording=None) for feature in self.features]
        return Detector, (features, self.table, self.percentiles)

    @cached_property
    def terms(self) -> list[NamedTerm]:
        return named_terms([self.table], self.features, self.percentiles)[self.table.name]

    @property
    def trained_on(self) -> tuple[int, int]:
        """Its training candidates, and the real ones among them."""
        term = self.table.terms[0]
        return int(term.counts.sum()), int(term.hits.sum())

    def explained(self, candidates: Candidates) -> list[dict[str, Any]]:
        """Return the fields of each WeighedCandidate."""
        if not len(candidates):
            return []
        contributions = self.tables.contributions(candidates.rows)
        logits, explained = self.tables.summed(contributions)[:, 0].tolist(), []
        for index in candidates.explained:
            row = candidates.rows[index].tolist()
            taken, scores = index in candidates.taken, contributions[index]
            doubt = "Against it" if taken else "In its favour"
            x, y = candidates.point(index)
            explained.append(
                {
                    "x": x,
                    "y": y,
                    "width": candidates.width(index),
                    "confidence": float(candidates.confidences[index]),
                    "taken": taken,
                    "reasons": self._reasons.sentences(REAL, row, scores, doubt, taken),
                    "intercept": self.table.intercept,
                    "logit": logits[index],
                    "contributions": contributions_of(self.terms, row, scores),
                }
            )
        return explained

    def deciding_terms(self, candidates: Candidates, index: int) -> list[DecidingTerm]:
        """Return the figures behind each of one candidate's reasons."""
        row, taken = candidates.rows[index], index in candidates.taken
        figures = self._reasons.figures(
            REAL, row.tolist(), self.tables.contributions(row)[0], taken
        )
        return [DecidingTerm(**fields) for fields in figures]

    @cached_property
    def _reasons(self) -> Reasons:
        return Reasons({REAL: self.terms}, self.percentiles, NOUN)


@compiled
def _sigmoids(logits: Floats) -> Floats:
    sigmoids = np.empty(len(logits))
    for row in range(len(logits)):
        sigmoids[row] = 0.5 + 0.5 * np.tanh(logits[row, 0] / 2)
    return sigmoids
