"""Compiling the few loops that dominate a request.

numba builds the constants and functions of other files into a loop's machine code, but checks only
the loop's own file before it uses that code again. So we name each cache file for all our sources.
"""

import hashlib
import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordered sums let loops use vector instructions. NaN stays meaningful: it marks missing pixels.
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp"}}


def compiled(function: Function) -> Function:
    """Compile on first call, and keep the machine code on disk for the next process."""
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # numba found no folder that it may write to
        dispatcher._cache = _Cache(function)  # where `cache=True` puts numba's own
    return cast(Function, dispatcher)


def part_of_compiled(function: Function) -> Function:
    """Mark a function that only compiled ones call. Building no way in from Python saves time."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


class _CacheFiles(CompileResultCacheImpl):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        # Every package may import from the core.
        self.prefix = _digest("gaborscope") + _digest(function.__module__.partition(".")[0])
        super().__init__(function)

    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        return f"{self.prefix}-{super().get_filename_base(fullname, abiflags)}"


class _Cache(FunctionCache):  # type: ignore[misc]
    _impl_class = _CacheFiles

    def load_overload(self, signature: object, context: object) -> object:
        code = super().load_overload(signature, context)
        if code is None:
            _announce_compiling()
        return code

    def save_overload(self, signature: object, code: object) -> None:
        """Clear out the code of earlier sources. Each source folder has a cache of its own."""
        for path in Path(self.cache_path).glob("*.nb[ic]"):
            if not path.name.startswith(self._impl.prefix):
                with suppress(OSError):
                    path.unlink()
        super().save_overload(signature, code)


@cache
def _announce_compiling() -> None:
    logging.getLogger(__name__).warning(
        "Compiling, which can take a minute. The result is kept for later runs."
    )


@cache
def _digest(package: str) -> str:
    """Return a short name for a package's sources, which holds wherever they are installed."""
    paths = sorted(Path(sys.modules[package].__path__[0]).rglob("[!.]*.py"))
    return hashlib.sha256(b"\0".join(map(Path.read_bytes, paths))).hexdigest()[:10]
