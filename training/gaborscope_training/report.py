"""An evaluation as text for people, as JSON for programs, and as a trained version's report."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gaborscope.model.artifact import Artifact
from gaborscope.model.model import Model
from gaborscope.model.terms import named_terms
from gaborscope.plots.canvas import BLUE, GREY, Plot, data_uri
from gaborscope.plots.documents import render
from gaborscope.plots.pixels import thumbnail
from gaborscope_training.datasets.samples import LeftOut
from gaborscope_training.evaluation import Evaluation, Mistake
from gaborscope_training.scoring import CalibrationBin
from gaborscope_training.table import counted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Below this, one image more or less moves a class's recall by over five points.
FEW_IMAGES = 20
# How many images a reason names in a terminal. The report and the JSON name them all.
_EXAMPLES = 5

_TITLES = {
    "accuracy": "Accuracy",
    "classified_accuracy": "Where classified",
    "majority_baseline": "Majority baseline",
    "balanced_accuracy": "Balanced accuracy",
    "auc": "AUC",
    "calibration_error": "Calibration error",
}


def as_json(evaluation: Evaluation) -> dict[str, Any]:
    return evaluation.scores.model_dump() | {
        "recipe": evaluation.table.recipe.name,
        "simulated": evaluation.simulated,
        "count": evaluation.count,
        "spread": evaluation.spread.model_dump(),
        "confusion": evaluation.confusion.tolist(),
        "calibration": [asdict(one) for one in evaluation.calibration],
        "left_out": [image._asdict() for image in evaluation.left_out],
        "unanswered": [image._asdict() for image in evaluation.unanswered],
        "untrained": [image._asdict() for image in evaluation.untrained],
    }


def as_text(evaluation: Evaluation) -> str:
    sections = (_heading, _overall, _by_class, _cautions)
    return "\n\n".join(filter(None, ("\n".join(lines(evaluation)) for lines in sections)))


def named_images(evaluation: Evaluation) -> Iterator[str]:
    """Name all that no score covers. The rest are ordinary mistakes, so a few will do."""
    yield from left_out_lines(evaluation.left_out)
    yield from left_out_lines(evaluation.unanswered, "Counted as wrong", _EXAMPLES)
    yield from left_out_lines(evaluation.untrained, "Scored, but no class learned from", _EXAMPLES)


def left_out_lines(
    left_out: Sequence[LeftOut], fate: str = "Left out", most: int | None = None
) -> Iterator[str]:
    """Name the images under their reasons, or only the first `most` of each."""
    names = defaultdict(list)
    for image in left_out:
        names[image.reason, image.message].append(image.name)
    for (reason, message), same in names.items():
        named = ", ".join(same[:most]) + (", ..." if most and len(same) > most else "")
        yield f"{fate} {len(same):,} ({reason}): {message}\n  {named}"


def _columns(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Align the first column to the left and the others to the right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for title, *cells in rows:
        yield "  ".join([title.ljust(first), *map(str.rjust, cells, widths)]).rstrip()


def _heading(evaluation: Evaluation) -> Iterator[str]:
    table = evaluation.table
    shots = len(set(table.positions))
    labels = f"{evaluation.count:,} labels of " if evaluation.count > shots else ""
    images = f"{labels}{shots:,} images{' (SIMULATED)' if evaluation.simulated else ''}"
    yield f"Scored on {images} from {table.data.description}, recipe {table.recipe.name}."
    yield f"Method: {evaluation.method}; ± is the {evaluation.spread.method}."
    if reasons := Counter(image.reason for image in evaluation.left_out):
        yield f"Left out: {len(evaluation.left_out):,} ({counted(reasons)})."
    if reasons := Counter(image.reason for image in evaluation.unanswered):
        yield f"Unanswered, and so wrong: {reasons.total():,} ({counted(reasons)})."


def _overall(evaluation: Evaluation) -> Iterator[str]:
    for name, title in _TITLES.items():
        mean, spread = getattr(evaluation.scores, name), getattr(evaluation.spread, name)
        if name == "majority_baseline":
            yield f"{title:<19}{mean:.1%}"
        elif name.endswith("accuracy"):
            yield f"{title:<19}{_percent(mean, spread)}"
        else:
            yield f"{title:<19}{mean:.3f} ± {spread:.3f}"


def _by_class(evaluation: Evaluation) -> Iterator[str]:
    answers = (f"as {name}" for name in evaluation.classes)
    rows = [["Class", "Images", "Precision", "Recall", *answers, "no answer"]]
    outcomes = np.column_stack([evaluation.confusion, evaluation.predictions.unanswered()])
    for name, confusion in zip(evaluation.classes, outcomes, strict=True):
        scores, spread = evaluation.scores.classes[name], evaluation.spread.classes[name]
        precision = _percent(scores.precision, spread.precision)
        recall = _percent(scores.recall, spread.recall) if scores.count else "-"
        counts = (f"{count:,.1f}".removesuffix(".0") for count in confusion)
        rows.append([name, f"{scores.count:,}", precision, recall, *counts])
    return _columns(rows)


def _cautions(evaluation: Evaluation) -> Iterator[str]:
    scores = evaluation.scores
    if few := {name: c.count for name, c in scores.classes.items() if 0 < c.count < FEW_IMAGES}:
        yield f"Too few images for a reliable precision and recall: {counted(few)}."
    if scores.accuracy <= scores.majority_baseline < 1:
        yield "This is no more accurate than always answering with the largest class."


def _percent(mean: float, spread: float) -> str:
    return f"{mean:.1%} ± {100 * spread:.1f}"


def render_report(
    name: str, artifact: Artifact, evaluation: Evaluation, mistakes: Sequence[Mistake]
) -> str:
    return render(
        Path(__file__).with_name("report.html"),
        name=name,
        card=artifact.card,
        model=Model(name, 0, artifact),
        recipe=artifact.recipe,
        classes=named_terms(
            artifact.tables.classes, artifact.recipe.features, artifact.percentiles
        ),
        evaluation=evaluation,
        few_images=FEW_IMAGES,
        calibration=calibration_plot(evaluation.calibration),
        mistakes=[(one, data_uri(thumbnail(one.image, artifact.recipe))) for one in mistakes],
    )


def calibration_plot(bins: Sequence[CalibrationBin]) -> Plot:
    """How often the answers were right, against how sure they were. Each dot has its count."""

    def draw(axes: "Axes") -> None:
        axes.axline((0, 0), (1, 1), color=GREY, lw=0.8, ls="--")
        axes.plot([b.confidence for b in bins], [b.accuracy for b in bins], "o", color=BLUE)
        for one in bins:
            place = one.confidence, one.accuracy
            axes.annotate(
                f"{one.count:,}", place, (0, 6), textcoords="offset points", ha="center", size=8
            )
        axes.set(xlim=(min((one.low for one in bins), default=0) - 0.05, 1.05), ylim=(-0.05, 1.1))
        axes.set(xlabel="probability of the class given", ylabel="share that was right")

    return Plot("Calibration", draw)
