"""The bank's features: every pattern, at every scale, pooled in every way."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Indices
from gaborscope.features.bank.patterns import stripe_patterns, tone_patterns
from gaborscope.features.bank.pooling import SHARES, Pooling, poolings_for
from gaborscope.features.declaration import Feature

SCALE_NAMES = ("very fine", "fine", "medium", "coarse", "very coarse")


class Source(NamedTuple):
    """Which map a feature pools, and how."""

    layer: int
    pattern: int
    pooling: Pooling


@dataclass(frozen=True)
class Catalogue:
    """A recipe's features and how to measure them.

    Each of `steps` pools all the maps of one layer. Laid end to end, their results hold the
    features at `positions`.
    """

    features: tuple[Feature, ...]
    sources: dict[str, Source]
    steps: tuple[tuple[int, Pooling], ...]
    positions: Indices


@lru_cache(maxsize=32)
def catalogue_for(scales: int, colour: bool, kept: tuple[str, ...] | None) -> Catalogue:
    offered = {feature.name: (feature, source) for feature, source in _offered(scales, colour)}
    chosen = [offered[name] for name in kept or offered]

    starts: dict[tuple[int, Pooling], int] = {}
    end = 0
    for _, (layer, _, pooling) in chosen:
        if (layer, pooling) not in starts:
            starts[layer, pooling] = end
            end += len(_patterns_in(layer, colour))
    return Catalogue(
        features=tuple(feature for feature, _ in chosen),
        sources={feature.name: source for feature, source in chosen},
        steps=tuple(starts),
        positions=np.array([starts[s.layer, s.pooling] + s.pattern for _, s in chosen]),
    )


def _offered(scales: int, colour: bool) -> Iterator[tuple[Feature, Source]]:
    for layer in range(scales + 1):
        for pattern, (name, words) in enumerate(_patterns_in(layer, colour)):
            for pooling in poolings_for(layer):
                if pattern == 0 and pooling in SHARES:
                    continue  # all texture, compared with itself
                feature = Feature(
                    f"{name}_{pooling.name}", pooling.unit, pooling.words.format(words)
                )
                yield feature, Source(layer, pattern, pooling)


def _patterns_in(layer: int, colour: bool) -> list[tuple[str, str]]:
    """Return the name and the words of each map in a layer."""
    if layer == 0:
        return [(tone.name, tone.words) for tone in tone_patterns(colour)]
    scale = SCALE_NAMES[layer - 1]
    return [
        (f"{scale.replace(' ', '_')}_{pattern.name}", f"{scale} {pattern.words}")
        for pattern in stripe_patterns(colour)
    ]
