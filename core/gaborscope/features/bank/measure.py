"""Measuring the bank's features on an image, and showing where each comes from."""

from collections.abc import Sequence

import numpy as np

from gaborscope.arrays import Floats, Plane
from gaborscope.errors import NotFoundError
from gaborscope.features.bank.filters import blurred
from gaborscope.features.bank.layers import Layer, layers_of
from gaborscope.features.bank.recipe import BankRecipe
from gaborscope.features.bank.resizing import resized
from gaborscope.features.base import Box
from gaborscope.images.shot import Shot

# Pixels further than this many white levels from zero are clipped, so that no sum overflows.
BRIGHTEST = 1e4
# It leaves room below the largest float32 for the overshoot of the resizing.
LARGEST_PEAK = 1e37
# The share of the evidence that lies beyond each side of its box.
OUTSIDE_BOX = 0.1


def working_image(shot: Shot, recipe: BankRecipe) -> Plane:
    """Return the shot at the working size: (rows, columns), or (rows, columns, 3) in colour.

    Values are fractions of the shot's largest magnitude, so the numeric type does not matter,
    unless the recipe has a white level. Several frames are taken as channels. The result can be
    read again as a shot, and gives the same features.
    """
    frames = [resized(frame, recipe.working_size) for frame in shot.frames]
    if recipe.white_level is None:
        white = max(peak for _, peak in frames) or 1.0
        channels = [plane * (peak / white) for plane, peak in frames]
    else:
        limit = BRIGHTEST * recipe.white_level
        channels = [(plane * min(peak, LARGEST_PEAK)).clip(-limit, limit) for plane, peak in frames]
    grey: Plane = np.mean(channels, axis=0)
    if not recipe.colour:
        return grey
    return np.dstack([*channels, grey, grey][:3])


def bank_values(image: Plane, recipe: BankRecipe) -> Floats:
    """Return the values of `recipe.features` on a working image. All are finite."""
    layers, catalogue = _layers(image, recipe), recipe.catalogue
    pooled = [pooling.measure(layers[layer]) for layer, pooling in catalogue.steps]
    values: Floats = np.concatenate(pooled, dtype=np.float64)[catalogue.positions]
    return values


def evidence_maps(image: Plane, recipe: BankRecipe, feature_names: Sequence[str]) -> list[Plane]:
    """Return where each feature comes from, from 0 to 1, for each pixel of the working image.

    This is the strength of the feature's pattern, times the weight that its pooling gives there.
    """
    layers, maps = _layers(image, recipe), []
    for name in feature_names:
        source = recipe.catalogue.sources.get(name)
        if source is None:
            raise NotFoundError(f"The recipe `{recipe.name}` has no feature named {name}.")
        layer = layers[source.layer]
        cells = (layer.maps * source.pooling.weights(layer))[source.pattern]
        evidence = blurred(cells.reshape(layer.grid.shape), 1.0, recipe.working_size).clip(min=0)
        maps.append(evidence / (evidence.max() or 1))
    return maps


def evidence_box(evidence: Plane) -> Box:
    """Return the rectangle around most of the evidence. Without any, all pixels count alike."""
    weights = evidence.astype(np.float64) + 1e-9
    (left, right), (top, bottom) = (_middle_span(weights.sum(axis)) for axis in (0, 1))
    return Box(left, top, right, bottom)


def _middle_span(profile: Floats) -> tuple[float, float]:
    covered = np.cumulative_sum(profile, include_initial=True) / profile.sum()
    start, end = np.interp([OUTSIDE_BOX, 1 - OUTSIDE_BOX], covered, np.linspace(0, 1, len(covered)))
    return float(start), float(end)


def _layers(image: Plane, recipe: BankRecipe) -> list[Layer]:
    channels = np.ascontiguousarray(np.moveaxis(np.atleast_3d(image), -1, 0))
    # The root mean square is a steadier unit than the peak, which one hot pixel can set.
    unit = recipe.white_level or float(np.sqrt(np.mean(channels**2))) or 1.0
    return layers_of(channels / unit, recipe.wavelengths)
