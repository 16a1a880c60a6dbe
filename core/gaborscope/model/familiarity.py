"""Whether a shot is anything like the training data.

An EBM answers a value beyond its tables as it answers their last bin, and is no less confident.
"""

import numpy as np

from gaborscope.arrays import Floats
from gaborscope.model.artifact import Artifact

# The distance outside the training ranges, with each feature in units of its own range.
_TOO_FAR = 1.0
# Fewer training images than this show too little of each range, so more room is allowed.
_ENOUGH_IMAGES = 300


class Familiarity:
    def __init__(self, artifact: Artifact) -> None:
        self._features = artifact.recipe.features
        self._lowest, self._highest = artifact.percentiles[0], artifact.percentiles[-1]
        self._middle = (self._lowest + self._highest) / 2
        # A feature that never varied has no range to measure a distance in.
        self._range = np.where(self._highest > self._lowest, self._highest - self._lowest, np.inf)
        images = max(sum(artifact.card.classes.values()), 1)
        self._allowed = _TOO_FAR**2 * max(_ENOUGH_IMAGES / images, 1)

    def doubt(self, row: Floats) -> str:
        """Return why a row of features is unfamiliar, or nothing if it is not."""
        beyond = np.maximum(np.abs(row - self._middle) / self._range - 0.5, 0)
        if beyond @ beyond <= self._allowed:
            return ""
        worst = int(beyond.argmax())
        feature = self._features[worst]
        return (
            f"This is far from what the model was trained on: {feature.meaning} is "
            f"{row[worst]:.3g}, against {self._lowest[worst]:.3g} to {self._highest[worst]:.3g} "
            "in training. Check the image, or train a model on images like it."
        )
