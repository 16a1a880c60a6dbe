"""The CAE+NN's Grad-CAM, LIME and SHAP maps against the EGF+EBM's, on held-out images."""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from gaborscope.arrays import Array, Floats, Indices, Plane
from gaborscope_training.folds import cross_validation, fit_each
from gaborscope_training.reproduction.networks import Classifier, measured_only
from gaborscope_training.reproduction.saliency import HeatMapOf, ebm_map, network_explainers
from gaborscope_training.reproduction.table_one import CLASSES, markdown_table, with_features
from gaborscope_training.table import FeatureTable
from gaborscope_training.workers import tracked

IMAGES_A_CLASS = 10
# In optical depth, on a crop whose peak is 2.
NOISE = 0.05
# The dip and its shoulders end this many of the hat's widths from its centre.
REACH = 3.0
# How many training crops SHAP measures against, and the folds of which one is held out.
_BACKGROUND, _FOLDS = 100, 6


class Case(NamedTuple):
    """`excitation` marks the pixels of the dip and its shoulders."""

    label: str
    crop: Plane
    excitation: Array


class Trial(NamedTuple):
    """One method's map of one case. `share` is the part of it that lies on the excitation."""

    heat: Floats
    seconds: float
    stability: float
    share: float


class Explained(NamedTuple):
    """Each method's trial on each of the cases."""

    cases: list[Case]
    trials: dict[str, list[Trial]]
    simulated: bool


def compare_explanations(table: FeatureTable, crops: Plane, seed: int) -> Explained:
    """Fit both models on five sixths of the images, and explain the true class of some others."""
    fitted, held_out, _ = measured_only(table, cross_validation(table, _FOLDS, 1, seed).folds[0])
    names, truth = np.unique(table.labels[fitted], return_inverse=True)
    classifier = Classifier("CAE+NN", crops[fitted], truth, seed)
    gabor = with_features(table, "EGF")
    explainers = network_explainers(classifier, crops[fitted[:_BACKGROUND]])
    explainers["EGF+EBM"] = partial(ebm_map, fit_each(gabor, [fitted], seed)[0], gabor.recipe)
    cases = list(_cases(table, held_out, names.tolist()))
    random = np.random.default_rng(seed)
    trials: dict[str, list[Trial]] = {name: [] for name in explainers}
    for case in tracked(cases, "Explaining", len(cases)):
        noise = NOISE * random.standard_normal(case.crop.shape, np.float32) * (case.crop != 0)
        for name, explain in explainers.items():
            trials[name].append(_trial(explain, case, names.tolist().index(case.label), noise))
    return Explained(cases, trials, table.data.simulated)


def as_markdown(explained: Explained) -> str:
    rows = [
        [
            name,
            f"{1000 * np.median([trial.seconds for trial in trials]):.1f}",
            _mean_and_spread([trial.stability for trial in trials]),
            _mean_and_spread([trial.share for trial in trials]),
        ]
        for name, trials in explained.trials.items()
    ]
    header = ["Explanation", "CPU time, ms", "Stability", "Share on the excitation"]
    chance = np.mean([case.excitation.mean() for case in explained.cases])
    images = f"{len(explained.cases)} held-out {'SIMULATED ' if explained.simulated else ''}images"
    notes = (
        f"- On {images}: the median time, and otherwise the mean ± the standard deviation.",
        f"- Stability is the correlation of a map with itself after noise of {NOISE} is added.",
        f"- The excitation is the cloud within {REACH:g} widths of the dip's centre. An even map "
        f"would put {chance:.2f} there.",
        "- The EBM's map lies on the excitation by construction: its features are measured there.",
    )
    return "\n".join([markdown_table(header, rows), "", *notes])


def draw(explained: Explained, path: Path) -> None:
    """Show the first case of each class, with its maps beside it."""
    labels = [case.label for case in explained.cases]
    shown = [labels.index(name) for name in CLASSES if name in labels]
    figure = Figure((13, 2.2 * len(shown) + 0.7), layout="constrained")
    grid = figure.subplots(len(shown), 1 + len(explained.trials), squeeze=False)
    for panels, index in zip(grid, shown, strict=True):
        case = explained.cases[index]
        panels[0].imshow(case.crop, cmap="gray", origin="lower")
        panels[0].set_ylabel(case.label)
        for panel, trials in zip(panels[1:], explained.trials.values(), strict=True):
            panel.imshow(trials[index].heat, cmap="magma", origin="lower", vmin=0)
        for panel in panels:
            panel.contour(case.excitation, [0.5], colors="cyan", linewidths=0.6)
            panel.set(xticks=[], yticks=[])
    for panel, title in zip(grid[0], ["Crop", *explained.trials], strict=True):
        panel.set_title(title)
    images = "SIMULATED images" if explained.simulated else "Images"
    figure.suptitle(
        f"{images} held out from training. Brighter pixels weigh more; the line marks the "
        "excitation. Row 0 is at the bottom."
    )
    figure.savefig(path, dpi=100)


def _cases(table: FeatureTable, rows: Indices, classes: Sequence[str]) -> Iterator[Case]:
    chosen = [rows[table.labels[rows] == name][:IMAGES_A_CLASS] for name in classes]
    for row in sorted(np.concatenate(chosen), key=lambda row: table.positions[row]):
        (excitation,) = table.recipe.read(table.samples[row].shot()).excitations
        crop, hat = excitation.crop, excitation.hats.whole
        near = np.abs(np.arange(crop.pixels.shape[1]) - hat.centre) <= REACH * hat.width
        yield Case(str(table.labels[row]), crop.pixels, (crop.density > 0) & near)


def _trial(explain: HeatMapOf, case: Case, target: int, noise: Plane) -> Trial:
    start = time.process_time()
    heat = explain(case.crop, target)
    seconds = time.process_time() - start
    disturbed = explain(case.crop + noise, target)
    # Grad-CAM can give an empty map. That counts as neither stable nor on the excitation.
    is_empty = not (heat.any() and disturbed.any())
    stability = 0.0 if is_empty else np.corrcoef(heat.ravel(), disturbed.ravel())[0, 1]
    return Trial(heat, seconds, stability, heat[case.excitation].sum() / (heat.sum() or 1))


def _mean_and_spread(values: Sequence[float]) -> str:
    return f"{np.mean(values):.2f} ± {np.std(values):.2f}"
