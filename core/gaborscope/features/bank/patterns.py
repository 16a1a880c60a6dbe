"""What the bank sees in an image: maps of how strong each named pattern is in each cell."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np

from gaborscope.arrays import Array, Plane

DIRECTIONS = 8
HORIZONTAL, RISING, VERTICAL, FALLING = range(0, DIRECTIONS, DIRECTIONS // 4)
_TURNS = np.linspace(0, 2 * np.pi, DIRECTIONS, endpoint=False, dtype=np.float32)
_DOUBLED_ANGLES = np.array([np.cos(_TURNS), np.sin(_TURNS)])

# Added to each channel, so that noise in black areas does not pass for colour.
DIMMEST_CHANNEL = 0.05

Seen = TypeVar("Seen")


@dataclass(frozen=True)
class Pattern(Generic[Seen]):
    """`strength` returns one value a cell, never negative."""

    name: str
    words: str
    strength: Callable[[Seen], Array]


@dataclass(frozen=True)
class Responses:
    """One scale's complex responses, as (directions, cells).

    `grey` answers to brightness. `hues` holds those to red-green and blue-yellow, if any.
    `light` is the brightness around each cell, and is always positive.
    """

    grey: Array
    hues: Array
    light: Array

    @cached_property
    def stripes(self) -> Array:
        return abs(self.grey)

    @cached_property
    def lines(self) -> Array:
        return self.grey.real.copy()

    @cached_property
    def texture(self) -> Array:
        texture: Array = self.stripes.mean(axis=0)
        return texture

    @cached_property
    def grain(self) -> Array:
        """The mean of the stripes as arrows. Their angles are doubled, so crossing ones cancel."""
        across, along = _DOUBLED_ANGLES @ self.stripes
        grain: Array = np.sqrt(across**2 + along**2) / DIRECTIONS
        return grain


def _positive(values: Array) -> Array:
    positive: Array = np.maximum(values, 0)
    return positive


# `texture` comes first: the others are also measured as shares of it.
GREY_PATTERNS: tuple[Pattern[Responses], ...] = (
    Pattern("texture", "texture", lambda r: r.texture),
    Pattern("horizontal", "horizontal stripes", lambda r: r.stripes[HORIZONTAL]),
    Pattern("rising", "rising diagonal stripes", lambda r: r.stripes[RISING]),
    Pattern("vertical", "vertical stripes", lambda r: r.stripes[VERTICAL]),
    Pattern("falling", "falling diagonal stripes", lambda r: r.stripes[FALLING]),
    Pattern("diagonal", "diagonal stripes", lambda r: r.stripes[[RISING, FALLING]].mean(axis=0)),
    Pattern("contrast", "local contrast", lambda r: r.texture / r.light),
    Pattern(
        "horizontal_contrast",
        "horizontal-stripe contrast",
        lambda r: r.stripes[HORIZONTAL] / r.light,
    ),
    Pattern(
        "vertical_contrast", "vertical-stripe contrast", lambda r: r.stripes[VERTICAL] / r.light
    ),
    Pattern("grain", "one-way grain", lambda r: r.grain),
    Pattern("corners", "corners and specks", lambda r: r.stripes.min(axis=0)),
    Pattern("bright_spots", "bright spots", lambda r: _positive(r.lines.mean(axis=0))),
    Pattern("dark_spots", "dark spots", lambda r: _positive(-r.lines.mean(axis=0))),
    Pattern("bright_lines", "bright lines", lambda r: _positive(r.lines.max(axis=0))),
    Pattern("dark_lines", "dark lines", lambda r: _positive(-r.lines.min(axis=0))),
    Pattern("edges", "edges", lambda r: abs(r.grey.imag).max(axis=0)),
    Pattern("ceilings", "bright-over-dark edges", lambda r: _positive(r.grey[HORIZONTAL].imag)),
    Pattern("floors", "dark-over-bright edges", lambda r: _positive(-r.grey[HORIZONTAL].imag)),
)
HUE_PATTERNS: tuple[Pattern[Responses], ...] = (
    Pattern("red_green", "red-green texture", lambda r: abs(r.hues[0]).mean(axis=0)),
    Pattern("blue_yellow", "blue-yellow texture", lambda r: abs(r.hues[1]).mean(axis=0)),
)


def _colour_shares(channels: Plane) -> Array:
    lit = _positive(channels) + DIMMEST_CHANNEL
    shares: Array = lit / lit.sum(axis=0)
    return shares


def _brightness(channels: Plane) -> Array:
    grey: Array = channels.mean(axis=0)
    return grey


# Tones are read from the slightly blurred image, as (channels, cells).
GREY_TONES: tuple[Pattern[Plane], ...] = (
    Pattern("bright", "bright tones", lambda c: _brightness(c) - _brightness(c).min()),
    Pattern("dark", "dark tones", lambda c: _brightness(c).max() - _brightness(c)),
)
COLOUR_TONES: tuple[Pattern[Plane], ...] = (
    Pattern("red", "red tones", lambda c: _colour_shares(c)[0]),
    Pattern("green", "green tones", lambda c: _colour_shares(c)[1]),
    Pattern("blue", "blue tones", lambda c: _colour_shares(c)[2]),
    Pattern("vivid", "vivid colours", lambda c: np.ptp(_colour_shares(c), axis=0)),
)


def stripe_patterns(colour: bool) -> tuple[Pattern[Responses], ...]:
    return GREY_PATTERNS + HUE_PATTERNS if colour else GREY_PATTERNS


def tone_patterns(colour: bool) -> tuple[Pattern[Plane], ...]:
    return GREY_TONES + COLOUR_TONES if colour else GREY_TONES
