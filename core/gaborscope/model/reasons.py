"""The terms that decided a class, as sentences backed by counts from the training data."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from gaborscope.arrays import Floats
from gaborscope.features.declaration import Feature
from gaborscope.model.terms import NamedTerm
from gaborscope.model.training_counts import SimilarRows, TrainingCounts
from gaborscope.model.wording import percent

MOST_IN_FAVOUR = 3
TOO_FEW = 15
# A term with less than this share of the strongest one's contribution decided nothing.
_LEAST_SHARE = 0.1
# Counts see one term alone, and the model all at once. A gap this wide needs a word.
_CLEAR_CONTRADICTION = 0.05
_FEW = "too few to go by."


class Reasons:
    """`noun` is what the model classifies, in the plural: "shots", "images" or "dips"."""

    def __init__(self, terms: dict[str, list[NamedTerm]], percentiles: Floats, noun: str) -> None:
        self._terms, self._noun = terms, noun
        self._usual: list[list[float]] = percentiles[[20, 80]].T.tolist()
        self._counts = cache(TrainingCounts)

    def fields(self, label: str, row: list[float], contributions: Floats) -> dict[str, Any]:
        """Return `reasons`, and `deciding_terms` with the figures behind each."""
        reasons = self.sentences(label, row, contributions, f"Against {label}")
        if contributions.max() <= 0:
            reasons.append(f"No term speaks for {label}: the other classes are less likely still.")
        return {"reasons": reasons, "deciding_terms": self.figures(label, row, contributions)}

    def sentences(
        self, label: str, row: list[float], contributions: Floats, doubt: str, given: bool = True
    ) -> list[str]:
        """Say why the label was `given`, or why not. `doubt` leads the strongest term opposed."""
        sentences = []
        for term, values, contribution in self._deciding(label, row, contributions, given):
            seen = ", and ".join(map(self._clause, term.features, term.table.columns, values))
            agrees = (contribution > 0) == given
            seen = seen[0].upper() + seen[1:] if agrees else f"{doubt}: {seen}"
            similar = self._counts(term).around(values)
            spans = zip(values, similar.ranges, strict=True)
            is_within = all(low <= value < high for value, (low, high) in spans)
            if not is_within:
                seen = f"{seen} (a value beyond all the training {self._noun})"
            sentences.append(f"{seen}. {self._count(term, similar, is_within, contribution > 0)}")
        return sentences

    def figures(
        self, label: str, row: list[float], contributions: Floats, given: bool = True
    ) -> list[dict[str, Any]]:
        """Return the fields of the DecidingTerm behind each sentence."""
        figures = []
        for term, values, contribution in self._deciding(label, row, contributions, given):
            similar = self._counts(term).around(values)
            ranges = zip(term.features, similar.ranges, strict=True)
            figures.append(
                {
                    "term": term.name,
                    "contribution": contribution,
                    "count": similar.rows,
                    "hits": similar.hits,
                    "ranges": [{"feature": f.name, "low": a, "high": b} for f, (a, b) in ranges],
                    "boxes": [],
                }
            )
        return figures

    def _deciding(
        self, label: str, row: list[float], contributions: Floats, given: bool
    ) -> Iterator[tuple[NamedTerm, list[float], float]]:
        """Yield the strongest terms for the verdict, then the strongest against it."""
        support = contributions if given else -contributions
        order, scores = support.argsort().tolist(), support.tolist()
        least = max(_LEAST_SHARE * scores[order[-1]], 0)
        in_favour = [index for index in order[::-1][:MOST_IN_FAVOUR] if scores[index] > least]
        for index in in_favour + [index for index in order[:1] if scores[index] < 0]:
            term, values = self._terms[label][index], row.__getitem__
            yield term, [*map(values, term.table.columns)], float(contributions[index])

    def _count(self, term: NamedTerm, similar: SimilarRows, is_within: bool, is_for: bool) -> str:
        _, count, hits = similar
        if count == 0:
            return f"Training had no such {self._noun}, so this term is a guess."
        if count == 1:
            one = f"{'one such' if is_within else 'one nearby'} {self._noun.removesuffix('s')}"
            return f"Training had {one}, which was {'' if hits else 'not '}{term.label}: {_FEW}"
        such = f"{count:,} such" if is_within else f"the {count:,} nearest"
        counted = f"In training, {hits:,} of {such} {self._noun}"
        were = f"{'was' if hits == 1 else 'were'} {term.label}"
        if count < TOO_FEW:
            return f"{counted} {were}: {_FEW}"
        share, overall = hits / count, self._counts(term).overall_share
        rate = f"{share:.0%}" if hits in (0, count) else percent(share)
        sentence = f"{counted} ({rate}) {were}, against {percent(overall)} overall."
        if (overall - share if is_for else share - overall) > _CLEAR_CONTRADICTION:
            return f"{sentence} Given the other features, it counts the opposite way."
        return sentence

    def _clause(self, feature: Feature, column: int, value: float) -> str:
        """A bare number says little, so one in the outer fifths of the training data is marked."""
        low, high = self._usual[column]
        if feature.wording or low <= value <= high:
            return feature.describe(value)
        return f"{feature.describe(value)} ({'low' if value < low else 'high'})"
