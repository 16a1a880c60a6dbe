"""A new version against the one in use, on shots that neither was trained on."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest

from gaborscope.arrays import Array
from gaborscope.model.model import Model
from gaborscope_training.evaluation import Evaluation
from gaborscope_training.fold_models import Fitted, answers
from gaborscope_training.identity.seen import LoggedShots, seen_by
from gaborscope_training.scoring import labels_given
from gaborscope_training.table import FeatureTable

# The level of McNemar's test.
_SIGNIFICANCE = 0.05


class Comparison(NamedTuple):
    """Whether each version was right about each of some `shots`, such as "corrected shots"."""

    shots: str
    old_right: Array
    new_right: Array
    old_unanswered: int = 0
    new_unanswered: int = 0

    @property
    def verdict(self) -> str:
        """Apply McNemar's exact test to the shots that only one version got right."""
        gained = int((self.new_right & ~self.old_right).sum())
        lost = int((self.old_right & ~self.new_right).sum())
        if gained == lost or binomtest(gained, gained + lost).pvalue > _SIGNIFICANCE:
            return "no clear difference"
        return "better" if gained > lost else "worse"


class Comparisons(NamedTuple):
    """`left_out` counts the shots that were not compared, under a sentence that says why."""

    results: list[Comparison]
    left_out: dict[str, int]


def compare(evaluation: Evaluation, old: Model, logged: LoggedShots = tuple) -> Comparisons:
    """Compare on the corrected shots and on the others. The new answers are the held-out ones."""
    table, left_out = evaluation.table, {}
    unseen = np.ones(len(table), bool)
    for seen in seen_by(old, table.data, table.identities, logged):
        if count := int((unseen & seen.samples[table.positions]).sum()):
            left_out[seen.message] = count
        unseen &= ~seen.samples[table.positions]
    table = table.rows(unseen)
    # The shots that its training could not use are no fair sample on their own.
    if left_out and len(table.failed) == len(table):
        return Comparisons([], left_out)
    labels, corrected = table.labels, table.corrected
    new_labels = labels_given(evaluation.predictions.probabilities[0, unseen], evaluation.classes)
    old_labels = _labels_given_by(old, table, evaluation.classes)
    others = "other shots" if corrected.any() else "shots"
    kinds = {
        "corrected shots": corrected,
        others + (" (SIMULATED)" if table.data.simulated else ""): ~corrected,
    }
    results = [
        Comparison(
            shots,
            (old_labels == labels)[chosen],
            (new_labels == labels)[chosen],
            int((old_labels[chosen] == "").sum()),
            int((new_labels[chosen] == "").sum()),
        )
        for shots, chosen in kinds.items()
        if chosen.any()
    ]
    return Comparisons(results, left_out)


def comparison_lines(comparisons: Comparisons, old: Model, new: Model) -> Iterator[str]:
    before, after = f"{old.name}:{old.version}", f"{new.name}:{new.version}"
    results = comparisons.results
    if lost := sorted(set(old.tables.names) - set(new.tables.names)):
        yield (
            f"Unlike {before}, {after} can never answer {' or '.join(lost)}. "
            "Add images of every class, from DATA or with --simulated N."
        )
    for message, count in comparisons.left_out.items():
        yield f"Left {count:,} out of the comparison: {message}"
    if not results:
        yield f"No shot is known to be new to {before}, so the two cannot be compared."
        return
    yield f"Accuracy against {before}, on shots that neither was trained on:"
    for one in results:
        yield (
            f"  {len(one.new_right):,} {one.shots}: {before} {one.old_right.mean():.1%}, "
            f"{after} {one.new_right.mean():.1%} ({one.verdict})"
        )
        if one.old_unanswered or one.new_unanswered:
            yield (
                f"    Where classified: {before} {_classified(one.old_right, one.old_unanswered)}, "
                f"{after} {_classified(one.new_right, one.new_unanswered)}"
            )
    if results[0].old_right.mean() < 0.5 and results[0].shots == "corrected shots":
        yield (
            f"Most of the corrected shots are mistakes of {before}, which favours any other model. "
            "Confirm some right answers too, for a fair comparison."
        )


def _classified(right: Array, unanswered: int) -> str:
    count = len(right) - unanswered
    return f"{right.sum() / count:.1%} of {count:,}" if count else "none"


def _labels_given_by(model: Model, table: FeatureTable, scored: tuple[str, ...]) -> Array:
    table = table.measured_by(model.recipe, model.detector)
    classes = sorted({*scored, *model.tables.names})
    probabilities, _ = answers(table, np.arange(len(table)), Fitted.of(model), classes)
    return labels_given(probabilities, classes)
