"""The terms that decided a class, as sentences backed by counts from the training data."""

from functools import cache
from typing import Any

from gaborscope.arrays import Floats
from gaborscope.features.declaration import Feature
from gaborscope.model.precedents import Precedent, Precedents
from gaborscope.model.terms import NamedTerm

MOST_IN_FAVOUR = 3
TOO_FEW = 15
# A term with less than this share of the strongest one's contribution decided nothing.
_LEAST_SHARE = 0.1
# Counts see one term alone, and the model all at once. A gap this wide needs a word.
_CLEAR_CONTRADICTION = 0.05


class Reasons:
    """`noun` is what the model classifies: "shots" or "images"."""

    def __init__(self, terms: dict[str, list[NamedTerm]], percentiles: Floats, noun: str) -> None:
        self._terms, self._noun = terms, noun
        self._usual: list[list[float]] = percentiles[[20, 80]].T.tolist()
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
        if contributions.max() <= 0:
            reasons.append(f"No term speaks for {label}: the other classes are less likely still.")
        return {"reasons": reasons, "deciding_terms": deciding}

    def _sentence(
        self, term: NamedTerm, values: list[float], contribution: float, precedent: Precedent
    ) -> str:
        seen = ", and ".join(map(self._clause, term.features, term.table.columns, values))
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
        rate = f"{share:.0%}" if hits in (0, count) else percent(share)
        sentence = f"{counted} ({rate}) were {term.label}, against {percent(overall)} overall."
        if (overall - share if contribution > 0 else share - overall) > _CLEAR_CONTRADICTION:
            return f"{sentence} Given the other features, it counts the opposite way."
        return sentence

    def _clause(self, feature: Feature, column: int, value: float) -> str:
        """A bare number says little, so one in the outer fifths of the training data is marked."""
        low, high = self._usual[column]
        if feature.wording or low <= value <= high:
            return feature.describe(value)
        return f"{feature.describe(value)} ({'low' if value < low else 'high'})"


def percent(share: float) -> str:
    """Rounding to 0% or 100% would claim a certainty that is not there."""
    if 0.01 <= share <= 0.99:
        return f"{share:.0%}"
    return ">99%" if share > 0.5 else "<1%"


def _deciding(contributions: Floats) -> list[tuple[int, float]]:
    """Return the strongest terms in favour, then the strongest against, each with its index."""
    order, scores = contributions.argsort().tolist(), contributions.tolist()
    least = max(_LEAST_SHARE * scores[order[-1]], 0)
    in_favour = [index for index in order[::-1][:MOST_IN_FAVOUR] if scores[index] > least]
    against = [index for index in order[:1] if scores[index] < 0]
    return [(index, scores[index]) for index in in_favour + against]
