"""Measuring the bank's features on an image, and showing where each comes from."""

import numpy as np

from gaborscope.arrays import Floats, Plane
from gaborscope.features.bank.catalogue import DIRECTIONS
from gaborscope.features.bank.filters import gabor_responses
from gaborscope.features.bank.recipe import BankRecipe
from gaborscope.features.bank.resizing import resized
from gaborscope.images.shot import Shot


def working_image(shot: Shot, recipe: BankRecipe) -> Plane:
    """Return the shot at the working size, in grey."""
    planes = [resized(frame, recipe.working_size)[0] for frame in shot.frames]
    grey: Plane = np.mean(planes, axis=0)
    return grey


def bank_values(image: Plane, recipe: BankRecipe) -> Floats:
    """Return the values of `recipe.features` on a working image."""
    return np.array([evidence_map(image, recipe, f.name).mean() for f in recipe.features], float)


def evidence_map(image: Plane, recipe: BankRecipe, feature_name: str) -> Plane:
    """Return how much each pixel of the working image gives to a feature."""
    wavelength, turn = recipe.catalogue.sources[feature_name]
    strength: Plane = abs(gabor_responses(image, wavelength, len(DIRECTIONS), image.shape)[turn])
    return strength
