"""Table 1: each method's scores with the paper's flips and without, beside the published ones."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gaborscope_training.evaluation import Evaluation, evaluate_recipe
from gaborscope_training.progress import console
from gaborscope_training.reproduction.published import CLASSES, PUBLISHED, Figure
from gaborscope_training.table import FeatureTable

FEATURE_SETS = ("PF", "GF", "GF+PF", "EGF", "EGF+PF")
_METRICS = ("accuracy", *(f"{c} {metric}" for c in CLASSES for metric in ("precision", "recall")))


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
