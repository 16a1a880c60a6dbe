"""Whether a shot is anything like the training data.

An EBM answers a value beyond its tables as it answers their last bin, and is no less confident.
"""

import numpy as np

from gaborscope.arrays import Floats
from gaborscope.model.artifact import Artifact

# The root mean square distance outside the training range, in units of that range.
_TOO_FAR = 0.25
# So that one feature alone cannot outweigh many that are all in range.
_FURTHEST = 3.0


class Familiarity:
    def __init__(self, artifact: Artifact) -> None:
        self._features = artifact.recipe.features
        self._lowest, self._highest = artifact.percentiles[0], artifact.percentiles[-1]
        self._middle = (self._lowest + self._highest) / 2
        self._range = np.maximum(self._highest - self._lowest, 1e-9)

    def doubt(self, row: Floats) -> str:
        """Return why a row of features is unfamiliar, or nothing if it is not."""
        beyond = np.maximum(np.abs(row - self._middle) / self._range - 0.5, 0)
        capped = np.minimum(beyond, _FURTHEST)
        if capped @ capped <= _TOO_FAR**2 * len(row):
            return ""
        worst = int(beyond.argmax())
        feature = self._features[worst]
        return (
            f"This is far from what the model was trained on: {feature.meaning} is "
            f"{row[worst]:.3g}, against {self._lowest[worst]:.3g} to {self._highest[worst]:.3g} "
            "in training. Check the image, or train a model on images like it."
        )
