"""The bank's features: each pattern, at each scale, pooled in the ways that suit it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from gaborscope.arrays import Indices
from gaborscope.features.bank.patterns import Pattern, stripe_patterns, tone_patterns
from gaborscope.features.bank.pooling import (
    AGAINST_FINER,
    AGAINST_TEXTURE,
    AROUND_THE_CENTRE,
    BY_PATCH,
    DISTRIBUTION,
    MEAN,
    POSITION,
    SHARE,
    Pooling,
)
from gaborscope.features.base import Feature

SCALE_NAMES = ("very fine", "fine", "medium", "coarse", "very coarse")


class FeatureSource(NamedTuple):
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
    sources: dict[str, FeatureSource]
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


def _offered(scales: int, colour: bool) -> Iterator[tuple[Feature, FeatureSource]]:
    for layer in range(scales + 1):
        scale = f"{SCALE_NAMES[layer - 1]} " if layer else ""
        for number, pattern in enumerate(_patterns_in(layer, colour)):
            for pooling in _poolings_for(layer, pattern.name):
                name = f"{scale}{pattern.name}_{pooling.name}".replace(" ", "_")
                meaning = pooling.words.format(scale + pattern.words)
                yield Feature(name, pooling.unit, meaning), FeatureSource(layer, number, pooling)


def _patterns_in(layer: int, colour: bool) -> tuple[Pattern[Any], ...]:
    """Layer 0 holds the tones, and layer 1 the finest scale."""
    return stripe_patterns(colour) if layer else tone_patterns(colour)


def _poolings_for(layer: int, pattern: str) -> tuple[Pooling, ...]:
    """Not every pairing is offered: each needless one is a chance to fit noise in a small set."""
    overall: tuple[Pooling, ...] = (MEAN, *DISTRIBUTION, *POSITION)
    if layer == 0:
        return overall + BY_PATCH + AROUND_THE_CENTRE
    if layer > 1:
        overall += AGAINST_FINER
    match pattern:
        case "horizontal_contrast" | "vertical_contrast":
            return overall + BY_PATCH
        case "texture" | "contrast":
            return overall + BY_PATCH + AROUND_THE_CENTRE
        case "grain" | "corners":
            return overall + AGAINST_TEXTURE + AROUND_THE_CENTRE
        case "horizontal" | "vertical" | "diagonal" | "ceilings" | "floors":
            return overall + AGAINST_TEXTURE + BY_PATCH
        case "rising" | "falling":
            return (MEAN, SHARE, *BY_PATCH)
        case _:
            return overall + AGAINST_TEXTURE
