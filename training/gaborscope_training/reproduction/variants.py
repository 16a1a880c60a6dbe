"""The paper's three classes of images: as they were taken, and with its flips."""

from dataclasses import replace
from functools import partial

import numpy as np

from gaborscope.arrays import Array
from gaborscope.errors import InvalidInputError
from gaborscope.features.solitons.recipe import SolitonRecipe
from gaborscope_training.datasets.samples import DataSet, Sample
from gaborscope_training.reproduction.published import CLASSES
from gaborscope_training.table import FeatureTable, counted, labelled_table, why_left_out

# No model here sees the half-cloud fits. They only tell which images the paper would mirror.
_RECIPE = SolitonRecipe(name="paper", kept=("EGF", "PF", "half_fits"))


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
    angle = None if sample.angle is None else -sample.angle
    laid_out = dict.fromkeys(("angle", "region", "frames", "stacked"))
    apparatus = sample.apparatus.model_copy(update=laid_out)
    return replace(sample, load=partial(_upside_down, sample), angle=angle, apparatus=apparatus)


def _upside_down(sample: Sample) -> Array:
    return np.stack(sample.shot().within_region().frames)[:, ::-1]
