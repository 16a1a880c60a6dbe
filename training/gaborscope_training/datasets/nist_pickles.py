"""Reading one array from NIST's pickled dictionaries, without running anything that they name.

Even numpy's own constructors can be abused, so the unpickler builds inert stand-ins for them.
"""

import io
import pickle
from collections import OrderedDict
from typing import Any

import numpy as np

from gaborscope.arrays import Array
from gaborscope.errors import UnreadableImageError
from gaborscope.images.formats.npy import read_header

_NUMPY = {"numpy", "numpy.core.multiarray", "numpy._core.multiarray"}
_NUMPY_NAMES = {"_reconstruct", "ndarray", "dtype", "scalar"}


class _StandIn:
    """Records what numpy would have been asked to build."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


# The unpickler written in C takes as much memory as one number in the file asks for.
class _Unpickler(pickle._Unpickler):
    def find_class(self, module: str, name: str) -> type:
        if module in _NUMPY and name in _NUMPY_NAMES:
            return _StandIn
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        raise UnreadableImageError(
            f"The file asks for {module[:40]}.{name[:40]}, and was refused. "
            "NIST's files hold only arrays and numbers: download them again."
        )


def unpickle_image(data: bytes, key: str) -> Array:
    """Return one entry of a dictionary that numpy.save has written."""
    try:
        wrapper = _Unpickler(io.BytesIO(data[read_header(data).length :])).load()
        (record,) = wrapper.state[-1]
        _, shape, dtype, is_fortran, pixels = record[key].state
        kind = {"f2": "f2", "f4": "f4", "f8": "f8"}[dtype.arguments[0]]
        values = np.frombuffer(pixels, (">" if dtype.state[1] == ">" else "<") + kind)
        return values.reshape(shape, order="F" if is_fortran else "C")
    except UnreadableImageError:
        raise
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise UnreadableImageError(
            f"The file is not a dictionary with the image `{key}`. Download it again."
        ) from error
