"""A model's terms with what a reader needs: their names, their features and their bins' edges."""

from dataclasses import dataclass

import numpy as np

from gaborscope.arrays import Floats
from gaborscope.features.declaration import Feature
from gaborscope.model.artifact import Artifact
from gaborscope.model.tables import Term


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


def named_terms(artifact: Artifact) -> dict[str, list[NamedTerm]]:
    """Return each class's terms, in the order of its tables."""
    declared = artifact.recipe.features
    lowest, highest = artifact.percentiles[0], np.nextafter(artifact.percentiles[-1], np.inf)

    def named(label: str, term: Term) -> NamedTerm:
        features = tuple(declared[column] for column in term.columns)
        edges = tuple(
            np.concatenate([[lowest[column]], cuts, [highest[column]]])
            for column, cuts in zip(term.columns, term.cuts, strict=True)
        )
        return NamedTerm(label, " & ".join(f.name for f in features), features, edges, term)

    return {c.name: [named(c.name, term) for term in c.terms] for c in artifact.tables.classes}


def by_importance(terms: list[NamedTerm]) -> list[NamedTerm]:
    return sorted(terms, key=lambda term: -term.table.importance)
