"""Why a row of features got its class: every term's contribution, read from the tables."""

from typing import Any

from gaborscope.arrays import Floats
from gaborscope.model.artifact import Artifact


class Explainer:
    def __init__(self, artifact: Artifact) -> None:
        self._tables = artifact.tables
        names = [feature.name for feature in artifact.recipe.features]
        self._terms = [
            [
                (" & ".join(names[column] for column in term.columns), term.columns)
                for term in c.terms
            ]
            for c in self._tables.classes
        ]

    def fields(self, row: Floats | None) -> dict[str, Any]:
        """Return the fields that an Explanation adds. A shot without a class has no row."""
        tables = self._tables
        if row is None:
            return {"explanations": {name: {} for name in tables.names}}
        values, logits = row.tolist(), tables.logits(row)[0].tolist()
        contributions = tables.by_class(tables.contributions(row)[0])
        explanations = {
            table.name: {
                "intercept": table.intercept,
                "logit": logit,
                "contributions": [
                    {"term": name, "values": [values[c] for c in columns], "contribution": score}
                    for (name, columns), score in zip(terms, scores.tolist(), strict=True)
                ],
            }
            for table, terms, scores, logit in zip(
                tables.classes, self._terms, contributions, logits, strict=True
            )
        }
        return {"explanations": explanations}
