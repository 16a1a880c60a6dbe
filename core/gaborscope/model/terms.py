"""A model's terms with what a reader needs: their names, their features and their bins' edges."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gaborscope.arrays import Floats
from gaborscope.features.base import Feature
from gaborscope.model.answers import Contribution
from gaborscope.model.tables import ClassTable, Term


@dataclass(frozen=True, eq=False)
class NamedTerm:
    """`label` is the class that the term speaks for or against.

    Bin i of an axis holds `edges[i] <= value < edges[i + 1]`. The outer edges just enclose the
    training data.
    """

    label: str
    name: str
    features: tuple[Feature, ...]
    edges: tuple[Floats, ...]
    table: Term


def named_terms(
    classes: Sequence[ClassTable], declared: Sequence[Feature], percentiles: Floats
) -> dict[str, list[NamedTerm]]:
    """Return each class's terms, in the order of its tables."""
    lowest, highest = percentiles[0], np.nextafter(percentiles[-1], np.inf)

    def named(label: str, term: Term) -> NamedTerm:
        features = tuple(declared[column] for column in term.columns)
        edges = tuple(
            np.concatenate([[lowest[column]], cuts, [highest[column]]])
            for column, cuts in zip(term.columns, term.cuts, strict=True)
        )
        return NamedTerm(label, " & ".join(f.name for f in features), features, edges, term)

    return {c.name: [named(c.name, term) for term in c.terms] for c in classes}


def contributions_of(
    terms: list[NamedTerm], row: list[float], scores: Floats
) -> list[Contribution]:
    # A reply has hundreds, and spelling out both cases is quicker than a loop over the columns.
    return [
        Contribution(term.name, [row[c[0]], row[c[1]]] if len(c) > 1 else [row[c[0]]], score)
        for term, score in zip(terms, scores.tolist(), strict=True)
        if (c := term.table.columns)
    ]


def by_importance(terms: list[NamedTerm]) -> list[NamedTerm]:
    return sorted(terms, key=lambda term: -term.table.importance)
