"""Which features the bank offers for images of one size."""

from dataclasses import dataclass
from functools import lru_cache

from gaborscope.features.bank.filters import Shape
from gaborscope.features.declaration import Feature

DIRECTIONS = ("horizontal", "rising", "vertical", "falling")


@dataclass(frozen=True)
class Catalogue:
    """`sources` gives each feature's wavelength and direction."""

    features: tuple[Feature, ...]
    sources: dict[str, tuple[int, int]]


@lru_cache(maxsize=32)
def catalogue_for(size: Shape, colour: bool, kept: tuple[str, ...] | None) -> Catalogue:
    offered = {
        f"{direction}_{wavelength}px": (wavelength, turn)
        for wavelength in (3, 6, 12, 24)
        for turn, direction in enumerate(DIRECTIONS)
    }
    sources = {name: offered[name] for name in kept or offered}
    features = [
        Feature(name, "", f"the strength of {DIRECTIONS[turn]} stripes {wavelength} px apart")
        for name, (wavelength, turn) in sources.items()
    ]
    return Catalogue(tuple(features), sources)
