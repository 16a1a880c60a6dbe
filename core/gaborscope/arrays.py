"""Names for the arrays that pass between modules. An image is indexed [row, column]."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gaborscope.conditions import NO_CONDITIONS, Conditions

Array = NDArray[Any]
Plane = NDArray[np.float32]
Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


class MarkedImage(np.ndarray[Any, np.dtype[Any]]):
    """A view that keeps what the file says: a pixel's height over its width, and the conditions."""

    pixel_aspect = 1.0
    conditions = NO_CONDITIONS

    def __array_finalize__(self, source: Any) -> None:
        self.conditions = conditions_of(source)
        # After turning or binning, the file's word no longer holds.
        if isinstance(source, MarkedImage) and source.shape[-2:] == self.shape[-2:]:
            self.pixel_aspect = source.pixel_aspect


class ColourImage(MarkedImage):
    """A view that marks the last axis as red, green and blue, so it is never taken for frames."""


class ProcessedImage(MarkedImage):
    """A view that marks an image from the shot log, which no apparatus file describes any more."""


def pixel_aspect(image: object) -> float:
    return image.pixel_aspect if isinstance(image, MarkedImage) else 1.0


def conditions_of(image: object) -> Conditions:
    return image.conditions if isinstance(image, MarkedImage) else NO_CONDITIONS


def with_pixel_aspect(values: Array, aspect: float) -> Array:
    if aspect != 1:
        values = _marked(values)
        values.pixel_aspect = aspect
    return values


def with_conditions(values: Array, conditions: Conditions) -> Array:
    if conditions != NO_CONDITIONS:
        values = _marked(values)
        values.conditions = conditions
    return values


def _marked(values: Array) -> MarkedImage:
    return values if isinstance(values, MarkedImage) else values.view(MarkedImage)
