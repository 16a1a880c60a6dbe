"""Names for the arrays that pass between modules. An image is indexed [row, column]."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Plane = NDArray[np.float32]
Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


class ColourImage(np.ndarray[Any, np.dtype[Any]]):
    """A view that marks the last axis as red, green and blue, so it is never taken for frames."""
