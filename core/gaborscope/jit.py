"""Compiling the few loops that dominate a request."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordered sums let loops use vector instructions. NaN stays meaningful: it marks missing pixels.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp"}}


def compiled(function: Function) -> Function:
    """Compile on first call, and keep the machine code on disk for the next process."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # numba found no folder that it may write to
        return cast(Function, numba.njit(**_OPTIONS)(function))
