"""NIST's SolDet, called directly: the oracle for our labels and the peer for our speed."""

import sys
from functools import cache
from types import ModuleType
from unittest.mock import MagicMock

import numpy as np

CLASSES = ("longitudinal", "partial", "partial", "vortex", "vortex", "canted")


@cache
def _soldet() -> ModuleType:
    # Only its networks need TensorFlow, and we call none of them.
    for module in ("", ".keras", ".keras.models", ".keras.layers", ".keras.optimizers"):
        sys.modules["tensorflow" + module] = MagicMock()
    for module in ("tf_helper", "SolitonDetector", "dataset", "classifier", "object_detector"):
        sys.modules["soldet." + module] = MagicMock()
    import soldet

    return soldet


class _FitsOnly:
    """Stands in for SolDet's trained quality metric, of which its rule uses only the fits."""

    def predict(self, image: np.ndarray, positions: list[float], **_: object) -> tuple:
        return None, _soldet().find_soliton(image, positions, return_list=True)


def classify_crop(optical_depth: np.ndarray, start: float) -> str:
    """Run SolDet's three fits and its rule on a 132 x 164 crop, from the column `start`."""
    return _classify((optical_depth.astype(float) + 1) / 4, start)


def classify_frames(frames: np.ndarray, start: float) -> str:
    """Run SolDet's preprocessing, fits and rule on 3 x 488 x 648 frames turned by 43 degrees."""
    return _classify(_soldet().preprocess(frames.astype(float)).squeeze(), start)


def _classify(image: np.ndarray, start: float) -> str:
    centre = _soldet().find_soliton(image, float(start))["cen"]
    return CLASSES[_soldet().classify_solitonic_excitation(image, [centre], _FitsOnly())]
