"""A new version against the one in use, on shots that neither was trained on."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest

from gaborscope.arrays import Array
from gaborscope.model.model import Model
from gaborscope_training.evaluation import Evaluation
from gaborscope_training.measuring import measure
from gaborscope_training.table import FeatureTable


class Comparison(NamedTuple):
    """Whether each version was right about each of some `shots`, such as "corrected shots"."""

    shots: str
    old_right: Array
    new_right: Array

    @property
    def verdict(self) -> str:
        """Apply McNemar's exact test at 5% to the shots that only one version got right."""
        gained = int((self.new_right & ~self.old_right).sum())
        lost = int((self.old_right & ~self.new_right).sum())
        if gained == lost or binomtest(gained, gained + lost).pvalue > 0.05:
            return "no clear difference"
        return "better" if gained > lost else "worse"


def compare(evaluation: Evaluation, old: Model) -> list[Comparison]:
    """Compare on the corrected shots and on the others. The new answers are the held-out ones."""
    unseen = ~np.isin(evaluation.table.fingerprints, old.artifact.fingerprints)
    table, predictions = evaluation.table.rows(unseen), evaluation.predictions
    if not len(table):
        return []
    new_right = (predictions.probabilities[0].argmax(axis=1) == predictions.truth)[unseen]
    old_right = _answers(table, old) == table.labels
    others = "other shots" if table.corrected.any() else "shots"
    kinds = {
        "corrected shots": table.corrected,
        others + (" (SIMULATED)" if table.data.simulated else ""): ~table.corrected,
    }
    return [
        Comparison(shots, old_right[chosen], new_right[chosen])
        for shots, chosen in kinds.items()
        if chosen.any()
    ]


def comparison_lines(comparisons: list[Comparison], old: Model, new: Model) -> Iterator[str]:
    before, after = f"{old.name}:{old.version}", f"{new.name}:{new.version}"
    if lost := sorted(set(old.tables.names) - set(new.tables.names)):
        yield (
            f"Unlike {before}, {after} can never answer {' or '.join(lost)}. "
            "Add images of every class, from DATA or with --simulated N."
        )
    if not comparisons:
        yield f"{before} was trained on all of these shots, so the two cannot be compared on them."
        return
    yield f"Accuracy against {before}, on shots that neither was trained on:"
    for one in comparisons:
        yield (
            f"  {len(one.new_right):,} {one.shots}: {before} {one.old_right.mean():.1%}, "
            f"{after} {one.new_right.mean():.1%} ({one.verdict})"
        )
    if comparisons[0].old_right.mean() < 0.5 and comparisons[0].shots == "corrected shots":
        yield (
            f"Most of the corrected shots are mistakes of {before}, which favours any other model. "
            "Confirm some right answers too, for a fair comparison."
        )


def _answers(table: FeatureTable, model: Model) -> Array:
    """Return the model's label for each row, or nothing where its own recipe cannot measure it."""
    names = np.array(model.tables.names)
    if model.recipe == table.recipe:
        return np.asarray(names[model.tables.logits(table.values).argmax(axis=1)])
    in_file_order = np.argsort(table.positions)
    data = replace(table.data, samples=table.rows(in_file_order).samples)
    answers = np.zeros(len(table), names.dtype)
    for row, measured in zip(in_file_order, measure(data, model.recipe), strict=True):
        if len(measured.rows) == 1:
            answers[row] = names[model.tables.logits(measured.rows[0]).argmax()]
    return answers
