"""Filling the report's template."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from gaborscope.model.artifact import Artifact
from gaborscope.model.model import Model
from gaborscope.model.terms import named_terms
from gaborscope.plots.canvas import BLUE, GREY, Plot, data_uri
from gaborscope.plots.documents import render
from gaborscope.plots.pixels import thumbnail
from gaborscope_training.evaluation import Evaluation, Mistake
from gaborscope_training.scoring import CalibrationBin
from gaborscope_training.summary import FEW_IMAGES

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
