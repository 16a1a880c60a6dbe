"""Classify scientific images by their Gabor features, and say exactly why."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gaborscope.errors import GaborscopeError
    from gaborscope.images.reading import read_image
    from gaborscope.model.store import load_model

__all__ = ["GaborscopeError", "load_model", "read_image"]


def on_first_use(package: str, **modules: str) -> Callable[[str], Any]:
    """Return a package's `__getattr__`, which imports each name from its module when it is used.

    The numerical libraries take most of a second to load, and a command may need none of them.
    """

    def imported(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{modules[name]}"), name)

    return imported


__getattr__ = on_first_use(
    __name__, GaborscopeError="errors", load_model="model.store", read_image="images.reading"
)
