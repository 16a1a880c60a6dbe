"""The terms that decided a class, as sentences backed by counts from the training data."""

from functools import cache
from typing import Any

from gaborscope.arrays import Floats
from gaborscope.model.precedents import Precedent, Precedents
from gaborscope.model.terms import NamedTerm

MOST_IN_FAVOUR = 3
TOO_FEW = 15
# A term with less than this share of the strongest one's contribution decided nothing.
_LEAST_SHARE = 0.1


class Reasons:
    """`noun` is what the model classifies: "shots" or "images"."""

    def __init__(self, terms: dict[str, list[NamedTerm]], noun: str) -> None:
        self._terms, self._noun = terms, noun
        self._precedents = cache(Precedents)

    def fields(self, label: str, row: list[float], contributions: Floats) -> dict[str, Any]:
        """Return `reasons`, and `deciding_terms` with the figures behind each."""
        reasons, deciding = [], []
        for index, contribution in _deciding(contributions):
            term = self._terms[label][index]
            values = [row[column] for column in term.table.columns]
            precedent = self._precedents(term).around(values)
            reasons.append(self._sentence(term, values, contribution, precedent))
            ranges = zip(term.features, precedent.ranges, strict=True)
            deciding.append(
                {
                    "term": term.name,
                    "contribution": contribution,
                    "count": precedent.rows,
                    "hits": precedent.hits,
                    "ranges": [{"feature": f.name, "low": a, "high": b} for f, (a, b) in ranges],
                    "boxes": [],
                }
            )
        if not deciding or deciding[0]["contribution"] < 0:
            reasons.append(f"No term speaks for {label}: the other classes are less likely still.")
        return {"reasons": reasons, "deciding_terms": deciding}

    def _sentence(
        self, term: NamedTerm, values: list[float], contribution: float, precedent: Precedent
    ) -> str:
        seen = ", and ".join([f.describe(v) for f, v in zip(term.features, values, strict=True)])
        seen = seen[0].upper() + seen[1:] if contribution > 0 else f"Against {term.label}: {seen}"
        ranges, count, hits = precedent
        such = "such"
        if any(not low <= value < high for value, (low, high) in zip(values, ranges, strict=True)):
            seen, such = f"{seen}, which is beyond all the training {self._noun}", "nearest"
        if count == 0:
            return f"{seen}. Training had no such {self._noun}, so this term is a guess."
        counted = f"{seen}. In training, {hits:,} of {count:,} {such} {self._noun}"
        if count < TOO_FEW:
            return f"{counted} were {term.label}: too few to go by."
        share, overall = hits / count, self._precedents(term).overall_share
        sentence = f"{counted} ({share:.0%}) were {term.label}, against {overall:.0%} overall."
        if (share - overall) * contribution < 0:
            return f"{sentence} Given the other features, it counts the opposite way."
        return sentence


def _deciding(contributions: Floats) -> list[tuple[int, float]]:
    """Return the strongest terms in favour, then the strongest against, each with its index."""
    order, scores = contributions.argsort().tolist(), contributions.tolist()
    least = max(_LEAST_SHARE * scores[order[-1]], 0)
    in_favour = [index for index in order[::-1][:MOST_IN_FAVOUR] if scores[index] > least]
    against = [index for index in order[:1] if scores[index] < 0]
    return [(index, scores[index]) for index in in_favour + against]
