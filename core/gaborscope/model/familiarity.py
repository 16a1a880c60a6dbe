"""Whether a shot is anything like the training data.

An EBM answers a value beyond its tables as it answers their last bin, and is no less confident.
"""

from typing import Self

import numpy as np

from gaborscope.arrays import Floats
from gaborscope.features.recipe import Recipe
from gaborscope.model.artifact import Artifact

# The distance outside the training ranges, with each feature in units of its own range.
_TOO_FAR = 1.0
# Fewer training images than this show too little of each range, so more room is allowed.
_ENOUGH_IMAGES = 300


class TrainingRanges:
    """Each feature's lowest and highest value among so many training images."""

    def __init__(self, recipe: Recipe, lowest: Floats, highest: Floats, images: int) -> None:
        self.lowest, self.highest = lowest, highest
        self._middle = (lowest + highest) / 2
        # A feature that never varied has no range to measure a distance in.
        self._range = np.where(highest > lowest, highest - lowest, np.inf)
        self._range[[feature.of_measurement for feature in recipe.features]] = np.inf
        self._allowed = _TOO_FAR**2 * max(_ENOUGH_IMAGES / max(images, 1), 1)

    @classmethod
    def of(cls, artifact: Artifact) -> Self:
        lowest, highest = artifact.percentiles[[0, -1]]
        return cls(artifact.recipe, lowest, highest, sum(artifact.card.classes.values()))

    def beyond(self, row: Floats) -> Floats:
        return np.maximum(np.abs(row - self._middle) / self._range - 0.5, 0)

    def holds(self, row: Floats) -> bool:
        beyond = self.beyond(row)
        return bool(beyond @ beyond <= self._allowed)


class Familiarity:
    def __init__(self, artifact: Artifact) -> None:
        self._features = artifact.recipe.features
        self._ranges = TrainingRanges.of(artifact)

    def doubt(self, row: Floats) -> str:
        """Return why a row of features is unfamiliar, or nothing if it is not."""
        ranges = self._ranges
        if ranges.holds(row):
            return ""
        worst = int(ranges.beyond(row).argmax())
        feature = self._features[worst]
        return (
            f"This is far from what the model was trained on: {feature.meaning} is "
            f"{row[worst]:.3g}, against {ranges.lowest[worst]:.3g} to {ranges.highest[worst]:.3g} "
            "in training. Check the image, or train a model on images like it."
        )
