"""Data sets, the simulator, fitting, evaluation and reports."""

from typing import TYPE_CHECKING

from gaborscope import on_first_use

if TYPE_CHECKING:
    from gaborscope_training.interpret_models import to_interpret
    from gaborscope_training.new_version import train
    from gaborscope_training.transformer import GaborFeatures

__all__ = ["GaborFeatures", "to_interpret", "train"]

__getattr__ = on_first_use(
    __name__, GaborFeatures="transformer", to_interpret="interpret_models", train="new_version"
)
