"""Why a row of features got its class: every term's contribution, read from the tables."""

from functools import cached_property
from typing import Any

import numpy as np

from gaborscope.arrays import Floats
from gaborscope.features.bank.recipe import BankRecipe
from gaborscope.features.reading import Reading
from gaborscope.model.answers import Contribution
from gaborscope.model.artifact import Artifact
from gaborscope.model.reasons import Reasons
from gaborscope.model.terms import named_terms
from gaborscope.model.what_would_change import WhatWouldChange


class Explainer:
    """`terms` has each class's terms, and `noun` is what the model classifies."""

    def __init__(self, artifact: Artifact) -> None:
        self._artifact = artifact
        self.terms = named_terms(artifact)
        self.noun = "images" if isinstance(artifact.recipe, BankRecipe) else "shots"
        self._reasons = Reasons(self.terms, artifact.percentiles, self.noun)

    def fields(self, reading: Reading, row: Floats | None, label: str) -> dict[str, Any]:
        """Return the fields that an Explanation adds. Without a label they are empty."""
        tables, recipe = self._artifact.tables, self._artifact.recipe
        if row is None or not label:
            return {
                "reasons": [],
                "deciding_terms": [],
                "what_would_change": {},
                "explanations": {name: {} for name in tables.names},
            }
        values, contributions = row.tolist(), tables.contributions(row)[0]
        logits, scores = tables.summed(contributions), tables.by_class(contributions)
        fields = self._reasons.fields(label, values, scores[tables.names.index(label)])
        if isinstance(recipe, BankRecipe):
            _add_boxes(fields["deciding_terms"], reading, recipe)
        fields["what_would_change"] = self._what_would_change.fields(label, row, logits)
        fields["explanations"] = {
            table.name: {
                "intercept": table.intercept,
                "logit": logit,
                "contributions": self._contributions(table.name, values, own),
            }
            for table, own, logit in zip(tables.classes, scores, logits.tolist(), strict=True)
        }
        return fields

    def _contributions(self, label: str, row: list[float], scores: Floats) -> list[Contribution]:
        value_at = row.__getitem__
        return [
            Contribution(term.name, [*map(value_at, term.table.columns)], score)
            for term, score in zip(self.terms[label], scores.tolist(), strict=True)
        ]

    @cached_property
    def _what_would_change(self) -> WhatWouldChange:
        return WhatWouldChange(self._artifact)


def _add_boxes(deciding_terms: list[dict[str, Any]], reading: Reading, recipe: BankRecipe) -> None:
    # The bank needs scipy's FFT, which a service for solitons should not wait for.
    from gaborscope.features.bank.measure import Box, evidence_box, evidence_maps

    assert reading.image is not None
    rows, columns = reading.shape
    boxes = {}
    names = [*{span["feature"] for term in deciding_terms for span in term["ranges"]}]
    for name, evidence in zip(names, evidence_maps(reading.image, recipe, names), strict=True):
        sides = np.multiply(evidence_box(evidence), (columns, rows) * 2)
        boxes[name] = {"feature": name} | dict(zip(Box._fields, sides, strict=True))
    for term in deciding_terms:
        term["boxes"] = [boxes[span["feature"]] for span in term["ranges"]]
