"""Classify scientific images by their Gabor features, and say exactly why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gaborscope.errors import GaborscopeError
    from gaborscope.images.reading import read_image
    from gaborscope.model.store import load_model

__all__ = ["GaborscopeError", "load_model", "read_image"]

# Imported on first use: the numerical libraries take most of a second to load.
_MODULES = {
    "GaborscopeError": "gaborscope.errors",
    "load_model": "gaborscope.model.store",
    "read_image": "gaborscope.images.reading",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'gaborscope' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
