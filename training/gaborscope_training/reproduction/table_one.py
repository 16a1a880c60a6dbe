"""Table 1: each method's scores with the paper's flips and without, beside the published ones."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Array
from gaborscope.errors import InvalidInputError
from gaborscope.features.solitons.recipe import SolitonRecipe
from gaborscope_training.datasets.samples import DataSet, Sample
from gaborscope_training.evaluation import Evaluation, evaluate_recipe
from gaborscope_training.table import FeatureTable, counted, labelled_table, why_left_out
from gaborscope_training.workers import console

CLASSES = ("longitudinal", "partial", "vortex")

Figure = tuple[float, float]

# Table 1 of "Extending Explainable Boosting Machines to Scientific Image Data". It was measured on
# NIST's real images, after mirroring some according to their labels.
# Percent and spread: the accuracy, then the precision and the recall of each of CLASSES.
_MEANS = {
    "PF+EBM": (87.4, 89.4, 95.7, 81.0, 71.4, 22.6, 1.8),
    "GF+EBM": (84.8, 87.4, 93.9, 76.3, 66.2, 16.7, 1.5),
    "GF+PF+EBM": (91.4, 92.7, 96.9, 87.5, 81.0, 83.9, 31.8),
    "EGF+EBM": (88.0, 90.4, 95.1, 87.7, 73.3, 67.3, 22.4),
    "EGF+PF+EBM": (92.8, 94.0, 97.4, 89.1, 83.7, 87.5, 44.5),
    "DNN": (82.3, 88.2, 93.0, 83.0, 64.6, 17.7, 50.7),
    "CNN": (86.9, 88.8, 95.8, 84.6, 67.9, 26.8, 43.8),
    "CAE+NN": (91.9, 95.4, 94.3, 85.4, 84.5, 62.3, 96.6),
}
_SPREADS = {
    "PF+EBM": (0.4, 0.2, 0.4, 1.2, 0.7, 20.9, 1.8),
    "GF+EBM": (0.6, 0.6, 0.7, 1.8, 2.1, 11.5, 1.0),
    "GF+PF+EBM": (0.4, 0.6, 0.4, 1.1, 2.0, 4.4, 3.3),
    "EGF+EBM": (0.4, 0.3, 0.5, 0.7, 0.8, 4.6, 8.5),
    "EGF+PF+EBM": (0.5, 0.4, 0.2, 1.2, 1.4, 2.9, 3.1),
    "DNN": (0.8, 1.3, 1.3, 3.5, 3.2, 10.1, 9.4),
    "CNN": (0.9, 0.7, 1.4, 2.5, 3.6, 8.8, 6.4),
    "CAE+NN": (0.5, 0.8, 0.5, 1.9, 2.7, 12.4, 2.8),
}

PUBLISHED: dict[str, list[Figure]] = {
    method: list(zip(_MEANS[method], _SPREADS[method], strict=True)) for method in _MEANS
}

FEATURE_SETS = ("PF", "GF", "GF+PF", "EGF", "EGF+PF")
_METRICS = ("accuracy", *(f"{c} {metric}" for c in CLASSES for metric in ("precision", "recall")))

# No model here sees the half-cloud fits. They only tell which images the paper would mirror.
_RECIPE = SolitonRecipe(name="paper", kept=("EGF", "PF", "half_fits"))


class Result(NamedTuple):
    method: str
    flipped: bool
    evaluation: Evaluation


class _Row(NamedTuple):
    method: str
    images: str
    flipped: bool
    figures: list[Figure]


def with_features(table: FeatureTable, feature_set: str) -> FeatureTable:
    recipe = table.recipe.keeping(feature_set.split("+"))
    return table.keeping([feature.name for feature in recipe.features])


def ebm_results(
    table: FeatureTable, flipped: bool, folds: int, repeats: int, seed: int
) -> Iterator[Result]:
    for feature_set in FEATURE_SETS:
        console.print(f"{feature_set}+EBM, {'with' if flipped else 'without'} flips")
        evaluation = evaluate_recipe(with_features(table, feature_set), folds, repeats, seed)
        yield Result(f"{feature_set}+EBM", flipped, evaluation)


def as_markdown(results: Sequence[Result]) -> str:
    rows = [
        [method, images, "yes" if flipped else "no", *(f"{m:.1f} ± {s:.1f}" for m, s in figures)]
        for method, images, flipped, figures in _rows(results)
    ]
    table = markdown_table(["Method", "Images", "Flips", *map(str.capitalize, _METRICS)], rows)
    return "\n".join([table, "", *_notes(results)])


def as_csv_rows(results: Sequence[Result]) -> Iterator[list[object]]:
    """Yield one figure a row, in percent."""
    yield ["method", "images", "flips", "metric", "percent", "spread"]
    for method, images, flipped, figures in _rows(results):
        for metric, (mean, spread) in zip(_METRICS, figures, strict=True):
            yield [method, images, flipped, metric, round(mean, 2), round(spread, 2)]


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _rows(results: Sequence[Result]) -> Iterator[_Row]:
    for method, published in PUBLISHED.items():
        yield _Row(method, "real, as published", True, published)
        for result in sorted(results, key=lambda result: not result.flipped):
            if result.method == method:
                images = "simulated" if result.evaluation.simulated else "these"
                yield _Row(method, images, result.flipped, _figures(result.evaluation))


def _figures(evaluation: Evaluation) -> list[Figure]:
    means, spreads = (
        [scores.accuracy, *(x for c in scores.classes.values() for x in (c.precision, c.recall))]
        for scores in (evaluation.scores, evaluation.spread)
    )
    return [(100 * mean, 100 * spread) for mean, spread in zip(means, spreads, strict=True)]


def _notes(results: Sequence[Result]) -> Iterator[str]:
    yield "- Figures are in percent. Flips use the label, so only the rows without them tell how a"
    yield "  model does on new shots."
    if results[0].evaluation.simulated:
        yield "- SIMULATED images are a different task from the paper's real ones."
    for flipped, evaluation in {r.flipped: r.evaluation for r in results}.items():
        yield (
            f"- {'With' if flipped else 'Without'} flips: {evaluation.count:,} images from "
            f"{evaluation.table.data.description}, and {len(evaluation.left_out):,} left out. "
            f"{len(evaluation.table.failed):,} could not be measured and count as wrong. "
            f"The majority baseline is {evaluation.scores.majority_baseline:.1%}."
        )
    kinds = {"EBMs" if "EBM" in r.method else "Networks": r.evaluation for r in results}
    for kind, evaluation in kinds.items():
        yield f"- {kind}: {evaluation.method}; ± is the {evaluation.spread.method}."


def paper_table(data: DataSet) -> FeatureTable:
    """Leave out other classes, as the paper does with canted solitons, and ignore any split.

    The detector is not taught, so that every method classifies the same images.
    """
    samples = [replace(sample, part="") for sample in data.samples]
    table = labelled_table(replace(data, samples=samples), _RECIPE, teaches=False)
    others = ~np.isin(table.labels, CLASSES)
    table = table.without(others, "other_class", "The paper does not use its class.")
    if tuple(table.learnable_classes) != CLASSES:
        raise InvalidInputError(
            f"Table 1 needs the classes {', '.join(CLASSES)}. "
            f"Usable: {counted(table.class_sizes)}. {why_left_out(table)}".rstrip()
        )
    return table


def with_flips(table: FeatureTable) -> FeatureTable:
    """Mirror bottom partials and counter-clockwise vortices. This leaks the label into the image.

    The two are told by the signs of the half-cloud differences, as in NIST's rule.
    """
    deeper_at_top, twist = table.keeping(["amplitude_difference", "skew_difference"]).values.T
    is_bottom = (table.labels == "partial") & (deeper_at_top < 0)
    is_counterclockwise = (table.labels == "vortex") & (twist > 0)
    flipped = set(table.positions[is_bottom | is_counterclockwise].tolist())
    samples = [
        _mirrored(sample) if position in flipped else sample
        for position, sample in enumerate(table.data.samples)
    ]
    return paper_table(replace(table.data, samples=samples))


def _mirrored(sample: Sample) -> Sample:
    """Its frames are then in order and cut to their region, so those keys no longer apply."""
    angle = None if sample.apparatus.angle is None else -sample.apparatus.angle
    keys = dict.fromkeys(("region", "frames", "stacked")) | {"angle": angle}
    apparatus = sample.apparatus.model_copy(update=keys)
    return replace(sample, load=partial(_upside_down, sample), apparatus=apparatus)


def _upside_down(sample: Sample) -> Array:
    return np.stack(sample.shot().within_region().frames)[:, ::-1]
