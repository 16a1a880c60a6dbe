"""An EBM's tables as they are stored: their layout in JSON, and their numbers end to end."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from pydantic import Field, NonNegativeInt

from gaborscope.arrays import Array
from gaborscope.model.card import Record
from gaborscope.model.tables import ClassTable, Term

_TERM_ARRAYS = {"scores": "f8", "spread": "f4", "counts": "i4", "hits": "i4"}


class StoredTerm(Record):
    columns: list[NonNegativeInt] = Field(min_length=1, max_length=2)
    cuts: list[NonNegativeInt] = Field(min_length=1, max_length=2)


class StoredClass(Record):
    name: str = Field(min_length=1)
    intercept: float
    terms: list[StoredTerm] = Field(min_length=1)


def layout_of(table: ClassTable) -> StoredClass:
    terms = [StoredTerm(columns=[*t.columns], cuts=[*map(len, t.cuts)]) for t in table.terms]
    return StoredClass(name=table.name, intercept=table.intercept, terms=terms)


def arrays_of(terms: Sequence[Term]) -> dict[str, Array]:
    arrays: dict[str, Array] = {
        name: np.concatenate([getattr(term, name).ravel() for term in terms]).astype(kind)
        for name, kind in _TERM_ARRAYS.items()
    }
    return arrays | {"cuts": np.concatenate([cuts for term in terms for cuts in term.cuts])}


def tables_from(
    classes: Sequence[StoredClass], arrays: Mapping[str, Array], features: int
) -> list[ClassTable]:
    terms = _terms([term for table in classes for term in table.terms], arrays, features)
    return [ClassTable(c.name, c.intercept, tuple(next(terms) for _ in c.terms)) for c in classes]


def _terms(layout: list[StoredTerm], arrays: Mapping[str, Array], features: int) -> Iterator[Term]:
    """Cut the flat arrays into terms. The compiled look-up trusts the sizes checked here."""
    first_cut = first_cell = 0
    for stored in layout:
        if max(stored.columns) >= features:
            raise ValueError("a term uses a feature that it does not have")
        cuts = []
        for count in stored.cuts:
            cuts.append(arrays["cuts"][first_cut : first_cut + count].astype(float).reshape(count))
            first_cut += count
        shape = [count + 1 for count in stored.cuts]
        cells = slice(first_cell, first_cell + math.prod(shape))
        first_cell = cells.stop
        tables = (arrays[n][cells].astype(kind).reshape(shape) for n, kind in _TERM_ARRAYS.items())
        yield Term(tuple(stored.columns), tuple(cuts), *tables)
