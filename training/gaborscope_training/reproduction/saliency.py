"""Four ways to show where in a crop a class comes from. Each gives a map of the crop's size."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from captum._utils.models.linear_model import SkLearnRidge
from captum.attr import GradientShap, LayerAttribution, LayerGradCam, Lime

from gaborscope.arrays import Array, Floats, Plane
from gaborscope.features.recipe import Recipe
from gaborscope.features.solitons.quads import Quadrants, Response
from gaborscope.images.shot import Shot
from gaborscope.model.tables import Tables
from gaborscope_training.reproduction.networks import (
    LAST_CONVOLUTION,
    POOLING,
    SHAPE,
    Classifier,
    Tensor,
    pooled,
)

# Takes an upright crop and the index of a class.
HeatMapOf = Callable[[Plane, int], Floats]

_LIME_PATCH = (6, 6)
_LIME_SAMPLES, _SHAP_SAMPLES = 500, 100


def network_explainers(classifier: Classifier, background: Plane) -> dict[str, HeatMapOf]:
    """`background` holds pooled training crops, which SHAP measures against."""
    network = classifier.network
    rows, columns = np.indices(SHAPE)
    _, patches = np.unique(
        rows // _LIME_PATCH[0] * SHAPE[1] + columns // _LIME_PATCH[1], return_inverse=True
    )

    def grad_cam(inputs: Tensor, target: int) -> Tensor:
        layer = network.get_submodule(LAST_CONVOLUTION)
        coarse = LayerGradCam(network, layer).attribute(inputs, target, relu_attributions=True)
        return LayerAttribution.interpolate(coarse, SHAPE, "bilinear")

    def lime(inputs: Tensor, target: int) -> Tensor:
        # A patch that is switched off becomes 0, which is the mean training crop.
        return Lime(network, SkLearnRidge(alpha=1.0), lambda *_, **__: 1.0).attribute(
            inputs,
            target=target,
            feature_mask=torch.from_numpy(patches.reshape(1, 1, *SHAPE)),
            n_samples=_LIME_SAMPLES,
            perturbations_per_eval=100,
        )

    def shap(inputs: Tensor, target: int) -> Tensor:
        baselines = classifier.inputs(background)
        return GradientShap(network).attribute(inputs, baselines, _SHAP_SAMPLES, target=target)

    methods = {"Grad-CAM": grad_cam, "LIME": lime, "SHAP": shap}
    return {name: partial(_attributed, classifier, method) for name, method in methods.items()}


def ebm_map(tables: Tables, recipe: Recipe, crop: Plane, target: int) -> Floats:
    """Spread the size of each term's contribution over the quadrants that its features measure."""
    reading, heat = recipe.read(Shot.of(crop, 0.0)), np.zeros(crop.shape)
    if not reading.rows:
        return heat
    contributions = tables.by_class(tables.contributions(reading.rows[0])[0])[target]
    areas, features = _quadrant_areas(reading.excitations[0].response), recipe.features
    for term, contribution in zip(tables.classes[target].terms, contributions, strict=True):
        for column in term.columns:
            # The dip's position belongs to no quadrant, so it goes to all four.
            named = [area for name, area in areas.items() if name in features[column].name]
            for area in named or areas.values():
                heat[area] += abs(contribution) / len(term.columns) / len(named or areas)
    return heat


def _quadrant_areas(response: Response) -> dict[str, tuple[slice, slice]]:
    x, y = response.x, response.y
    across, along = round(response.filter.sigma_x), round(response.filter.sigma_y)
    top, bottom = slice(y + 1, y + 1 + along), slice(max(y - along, 0), y)
    left, right = slice(max(x - across, 0), x), slice(x + 1, x + 1 + across)
    areas = (top, left), (top, right), (bottom, left), (bottom, right)
    return dict(zip(Quadrants._fields, areas, strict=True))


def _attributed(
    classifier: Classifier, method: Callable[[Tensor, int], Tensor], crop: Plane, target: int
) -> Floats:
    # With the same draws each time, only a change in the image can change the map.
    torch.manual_seed(0)
    np.random.seed(0)  # noqa: NPY002 (captum draws from numpy's global generator)
    inputs = classifier.inputs(pooled(crop)[np.newaxis])
    small: Array = method(inputs, target).detach().numpy().reshape(SHAPE)
    return np.asarray(np.kron(np.abs(small), np.ones(POOLING)), float)
