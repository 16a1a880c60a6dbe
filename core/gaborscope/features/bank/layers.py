"""An image as layers of pattern maps: one layer of tones, then one for each scale."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Array, Plane
from gaborscope.features.bank.filters import Shape, blurred, gabor_responses
from gaborscope.features.bank.grid import Grid, grid_of
from gaborscope.features.bank.patterns import DIRECTIONS, Responses, stripe_patterns, tone_patterns

# Added to every divisor. It is about float32's rounding error, so a blank image measures 0.
TINY = 1e-7
# Added to the local brightness, so that noise in black areas does not pass for contrast.
DIMMEST_LIGHT = 0.2
# A blur's sigma is the wavelength over these: for the tones and the local brightness, and for the
# map of dark and bright areas.
BLURS_PER_WAVELENGTH, AREA_BLURS_PER_WAVELENGTH = 3, 6
# As a share of a map's peak. It keeps an empty map's moments defined.
LEAST_STRENGTH = 1e-4
CELLS_PER_WAVELENGTH = 3
FEWEST_CELLS_A_SIDE = 14
# From red, green and blue to red-green and blue-yellow.
OPPONENT_HUES = np.array([[1, -1, 0], [-0.5, -0.5, 1]], np.float32)


class Moments(NamedTuple):
    """The centre of mass of each map's power, its covariances, and its distance from the centre."""

    x: Array
    y: Array
    xx: Array
    yy: Array
    xy: Array
    radius: Array


@dataclass(frozen=True)
class Layer:
    """The maps of one scale, as (patterns, cells), with what several poolings need of them.

    `brightness` runs from 0 to 1 over the cells. `wavelength` is in cells.
    """

    maps: Plane
    grid: Grid
    brightness: Plane
    wavelength: float
    finer: "Layer | None"

    @cached_property
    def mean(self) -> Array:
        mean: Array = self.maps.mean(axis=1)
        return mean

    @cached_property
    def peak(self) -> Array:
        peak: Array = self.maps.max(axis=1)
        return peak

    @cached_property
    def ranked(self) -> Array:
        return np.sort(self.maps, axis=1)

    @cached_property
    def deviation(self) -> Array:
        deviation: Array = self.maps - self.mean[:, np.newaxis]
        return deviation

    @cached_property
    def variance(self) -> Array:
        variance: Array = np.vecdot(self.deviation, self.deviation) / self.maps.shape[1]
        return variance

    @cached_property
    def power(self) -> Array:
        """The squared maps, with a peak of 1."""
        power: Array = (self.maps / (self.peak[:, np.newaxis] + TINY) + LEAST_STRENGTH) ** 2
        return power

    @cached_property
    def moments(self) -> Moments:
        x, y = self.grid.x, self.grid.y
        sums = np.array([x, y, x * x, y * y, x * y, self.grid.radius]) @ self.power.T
        x, y, xx, yy, xy, radius = sums / self.power.sum(axis=1)
        return Moments(x, y, abs(xx - x * x), abs(yy - y * y), xy - x * y, radius)

    def mean_within(self, weights: Plane) -> Array:
        mean: Array = self.maps @ weights / (weights.sum() + TINY)
        return mean


def layers_of(channels: Plane, wavelengths: tuple[float, ...]) -> list[Layer]:
    """Return the layers of an image given as one or three channels, (channels, rows, columns)."""
    colour = len(channels) > 1
    grey = channels.mean(axis=0)
    grey -= grey.mean()  # the filters ignore the mean, but their rounding errors grow with it
    hues = np.tensordot(OPPONENT_HUES, channels, 1) if colour else channels[:0]

    def layer(maps: list[Array], grid: Grid, wavelength: float, finer: Layer | None) -> Layer:
        smooth = blurred(grey, wavelength / AREA_BLURS_PER_WAVELENGTH, grid.shape).ravel()
        brightness = (smooth - smooth.min()) / (np.ptp(smooth) + TINY)
        in_cells = wavelength * grid.shape[0] / grey.shape[0]
        return Layer(np.array(maps, np.float32), grid, brightness, in_cells, finer)

    grid = grid_of(_cells_for(grey.shape, 2 * wavelengths[0]))
    tones = blurred(channels, wavelengths[0] / BLURS_PER_WAVELENGTH, grid.shape)
    tones = tones.reshape(len(channels), -1)
    maps = [pattern.strength(tones) for pattern in tone_patterns(colour)]
    layers = [layer(maps, grid, wavelengths[0], None)]

    finer = None
    for wavelength in wavelengths:
        grid = grid_of(_cells_for(grey.shape, wavelength))
        filtered = gabor_responses(np.array([grey, *hues]), wavelength, DIRECTIONS, grid.shape)
        filtered = filtered.reshape(len(filtered), DIRECTIONS, -1)
        light = blurred(grey - grey.min(), wavelength / BLURS_PER_WAVELENGTH, grid.shape).ravel()
        responses = Responses(filtered[0], filtered[1:], abs(light) + DIMMEST_LIGHT)
        maps = [pattern.strength(responses) for pattern in stripe_patterns(colour)]
        finer = layer(maps, grid, wavelength, finer)
        layers.append(finer)
    return layers


def _cells_for(size: Shape, wavelength: float) -> Shape:
    """A response varies no faster than its wave, so coarse scales need few cells."""
    rows, columns = (
        min(side, max(round(side * CELLS_PER_WAVELENGTH / wavelength), FEWEST_CELLS_A_SIDE))
        for side in size
    )
    return rows, columns
