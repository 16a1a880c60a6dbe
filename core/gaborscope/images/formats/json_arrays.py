"""JSON: a nested list, or an object that holds some. `null` is a missing pixel."""

from functools import partial

import numpy as np
from pydantic_core import from_json

from gaborscope.arrays import Array
from gaborscope.images.budget import PixelBudget
from gaborscope.images.containers import StoredArray, read_contents


def read(data: bytes, select: str | None, budget: PixelBudget) -> Array:
    document = from_json(data)
    if isinstance(document, list):
        document = {"image": document}
    arrays = {k: np.array(v, float) for k, v in document.items() if isinstance(v, list)}
    contents = {k: StoredArray(v.shape, partial(np.asarray, v)) for k, v in arrays.items()}
    return read_contents(contents, select, budget)
