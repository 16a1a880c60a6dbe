"""A sample of a bundled detector's training candidates, which steadies it when a lab teaches it."""

from collections.abc import Sequence

import numpy as np

from gaborscope.arrays import Array, Floats
from gaborscope.features.declaration import Feature
from gaborscope_training.teaching import BALLAST

# Real ones are the rarer, and the ones that teaching must not forget.
REAL_ROWS, _SPURIOUS_ROWS = 3000, 1500


def write_ballast(
    name: str, features: Sequence[Feature], rows: Floats, is_real: Array, seed: int
) -> None:
    """`name` is a recipe's `detector_from`. The rest is what `fit_detector` was given."""
    random = np.random.default_rng(seed)
    real, spurious = (random.permutation(rows[chosen]) for chosen in (is_real, ~is_real))
    sample = np.vstack([real[:REAL_ROWS], spurious[:_SPURIOUS_ROWS]]).astype(np.float32)
    columns = {feature.name: values for feature, values in zip(features, sample.T, strict=True)}
    BALLAST.mkdir(exist_ok=True)
    np.savez_compressed(BALLAST / f"{name}.npz", allow_pickle=False, **columns)
