"""Why a row of features got its class: every term's contribution, read from the tables."""

from functools import cached_property
from typing import Any

import numpy as np

from gaborscope.arrays import Floats
from gaborscope.features.reading import Reading
from gaborscope.features.recipe import Recipe
from gaborscope.model.artifact import Artifact
from gaborscope.model.reasons import Reasons
from gaborscope.model.terms import contributions_of, named_terms
from gaborscope.model.what_would_change import WhatWouldChange
from gaborscope.model.wording import missing_classes


class ClassExplainer:
    """`terms` has each class's terms."""

    def __init__(self, artifact: Artifact) -> None:
        self._artifact = artifact
        self.terms = named_terms(
            artifact.tables.classes, artifact.recipe.features, artifact.percentiles
        )
        noun, most = artifact.recipe.noun, artifact.recipe.most_reasons
        self._reasons = Reasons(self.terms, artifact.percentiles, noun, most)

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
        logits, scores = tables.summed(contributions[np.newaxis])[0], tables.by_class(contributions)
        fields = self._reasons.fields(label, values, scores[tables.names.index(label)])
        if missing := missing_classes(tables.names):
            fields["reasons"].append(
                f"This model has no class {missing}, "
                "and gives such a shot one of its other classes."
            )
        _add_boxes(fields["deciding_terms"], reading, recipe)
        fields["what_would_change"] = self._what_would_change.fields(label, row, logits)
        fields["explanations"] = {
            table.name: {
                "intercept": table.intercept,
                "logit": logit,
                "contributions": contributions_of(self.terms[table.name], values, own),
            }
            for table, own, logit in zip(tables.classes, scores, logits.tolist(), strict=True)
        }
        return fields

    @cached_property
    def _what_would_change(self) -> WhatWouldChange:
        return WhatWouldChange(self._artifact)


def _add_boxes(deciding_terms: list[dict[str, Any]], reading: Reading, recipe: Recipe) -> None:
    rows, columns = reading.shape
    names = [*{span["feature"] for term in deciding_terms for span in term["ranges"]}]
    boxes = {
        name: {"feature": name}
        | dict(zip(box._fields, np.multiply(box, (columns, rows) * 2), strict=True))
        for name, box in recipe.boxes(reading, names).items()
    }
    for term in deciding_terms if boxes else ():
        term["boxes"] = [boxes[span["feature"]] for span in term["ranges"]]
