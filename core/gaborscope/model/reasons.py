"""The terms that decided a class, as sentences backed by counts from the training data."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from gaborscope.arrays import Floats
from gaborscope.features.base import USUAL_REASONS, Feature
from gaborscope.model.terms import NamedTerm
from gaborscope.model.training_counts import SimilarRows, TrainingCounts
from gaborscope.model.wording import percent

# A rate among fewer training rows than this is uncertain by more than an eighth.
TOO_FEW = 15
# A term with less than this share of the strongest one's contribution decided nothing.
_LEAST_SHARE = 0.1
# Counts whose odds are within this factor of the overall odds say little, either way.
_TELLING_ODDS = 2
# The percentiles of the training data below and above which a value is called low and high.
_USUAL = [20, 80]
_FEW = "too few to go by."


class Reasons:
    """`noun` is what the model classifies, in the plural: "shots", "images" or "dips".

    At `most` so many terms are given in favour.
    """

    def __init__(
        self,
        terms: dict[str, list[NamedTerm]],
        percentiles: Floats,
        noun: str,
        most: int = USUAL_REASONS,
    ) -> None:
        self._terms, self._noun, self._most = terms, noun, most
        self._usual: list[list[float]] = percentiles[_USUAL].T.tolist()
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
            sentences.append(f"{seen}. {self._count(term, similar, is_within, contribution)}")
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
        in_favour = [index for index in order[::-1][: self._most] if scores[index] > least]
        for index in in_favour + [index for index in order[:1] if scores[index] < 0]:
            term = self._terms[label][index]
            yield term, [row[column] for column in term.table.columns], float(contributions[index])

    def _count(self, term: NamedTerm, similar: SimilarRows, is_within: bool, weight: float) -> str:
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
        # Counts see one term alone, and the model all at once. Say so where the two differ.
        more, fewer = hits * (1 - overall), (count - hits) * overall
        if max(more, fewer) < _TELLING_ODDS * min(more, fewer):
            return (
                f"{sentence} Alone this says little; given the other features, "
                f"it is worth {weight:+.2f} in log-odds."
            )
        if (more > fewer) != (weight > 0):
            return f"{sentence} Given the other features, it counts the opposite way."
        return sentence

    def _clause(self, feature: Feature, column: int, value: float) -> str:
        """A bare number says little, so one in the outer fifths of the training data is marked."""
        low, high = self._usual[column]
        if feature.wording or low <= value <= high:
            return feature.describe(value)
        return f"{feature.describe(value)} ({'low' if value < low else 'high'})"
