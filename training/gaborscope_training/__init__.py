"""Data sets, the simulator, fitting, evaluation and reports."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gaborscope_training.interpret_models import to_interpret
    from gaborscope_training.new_version import train
    from gaborscope_training.transformer import GaborFeatures

__all__ = ["GaborFeatures", "to_interpret", "train"]

# Imported on first use, so that commands and workers wait only for the libraries that they need.
_MODULES = {
    "GaborFeatures": "transformer",
    "to_interpret": "interpret_models",
    "train": "new_version",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
