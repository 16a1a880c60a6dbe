"""The ways in which a pattern's map becomes one number that has a name."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gaborscope.arrays import Array, Plane
from gaborscope.features.bank.filters import gabor_responses
from gaborscope.features.bank.grid import PATCHES, RINGS
from gaborscope.features.bank.layers import TINY, Layer

Weights = Callable[[Layer], Plane]

# Bands are sought at this multiple of a layer's wavelength, in these directions and cells.
BANDING_WAVELENGTHS, BANDING_DIRECTIONS, BANDING_CELLS = 4, 4, (12, 12)
# The squared radius, in half-widths, at which the weight of the centre has fallen to 1/e.
CENTRE_RADIUS_SQUARED = 0.3


def _everywhere(layer: Layer) -> Plane:
    return np.ones_like(layer.brightness)


@dataclass(frozen=True)
class Pooling:
    """`measure` gives one number for each of a layer's maps, and `weights` the cells that count.

    `words` is a noun phrase with a gap for the pattern.
    """

    name: str
    words: str
    measure: Callable[[Layer], Array]
    weights: Weights = _everywhere
    unit: str = ""


def _ratio(part: Array, whole: Array) -> Array:
    ratio: Array = part / (whole + TINY)
    return ratio


def _at_the_peak(layer: Layer) -> Plane:
    return layer.power**2


def _in_the_dark(layer: Layer) -> Plane:
    return np.square(np.square(1 - layer.brightness))


def _in_the_light(layer: Layer) -> Plane:
    return np.square(np.square(layer.brightness))


def _where_busiest(layer: Layer) -> Plane:
    weights: Plane = layer.power[0] ** 2
    return weights


def _near_the_centre(layer: Layer) -> Plane:
    weights: Plane = np.exp(-(layer.grid.radius**2) / CENTRE_RADIUS_SQUARED)
    return weights


def _in_place(place: str) -> Weights:
    return lambda layer: layer.grid.places[place]


def _mean_within(name: str, where: str, weights: Weights) -> Pooling:
    words = f"the strength of {{}} {where}"
    return Pooling(name, words, lambda layer: layer.mean_within(weights(layer)), weights)


def _mean_in_place(place: str) -> Pooling:
    return _mean_within(place, f"in the {place.replace('_', ' ')}", _in_place(place))


def _ring_against_peak(ring: str) -> Pooling:
    return Pooling(
        f"{ring}_to_peak",
        f"the strength of {{}} in the {ring.replace('_', ' ')} against the peak",
        lambda layer: _ratio(layer.mean_within(layer.grid.places[ring]), layer.peak),
        _in_place(ring),
    )


def _percentile(name: str, words: str, fraction: float) -> Pooling:
    return Pooling(name, words, lambda layer: layer.ranked[:, int(fraction * layer.maps.shape[1])])


def _share_of_texture(name: str, where: str, weights: Weights) -> Pooling:
    def measure(layer: Layer) -> Array:
        means = layer.mean_within(weights(layer))
        return _ratio(means, means[0])

    words = f"the relative strength of {{}}{where}"
    return Pooling(name, words, measure, weights)


def _banding(layer: Layer) -> Array:
    """A second-order response: the maps are themselves filtered, at a coarser scale."""
    maps = layer.deviation.reshape(-1, *layer.grid.shape)
    wavelength = BANDING_WAVELENGTHS * layer.wavelength
    waves = gabor_responses(maps, wavelength, BANDING_DIRECTIONS, BANDING_CELLS)
    return _ratio(abs(waves).mean(axis=(1, 2, 3)), layer.mean)


def _prominence(layer: Layer) -> Array:
    return _ratio(layer.peak, layer.mean)


def _patchiness(layer: Layer) -> Array:
    return _ratio(np.sqrt(layer.variance), layer.mean)


def _spread(layer: Layer) -> Array:
    spread: Array = np.sqrt(layer.moments.xx + layer.moments.yy)
    return spread


def _radius(layer: Layer) -> Array:
    return layer.moments.radius


def _elongation(layer: Layer) -> Array:
    moments = layer.moments
    return _ratio(np.hypot(moments.xx - moments.yy, 2 * moments.xy), moments.xx + moments.yy)


def _ring_likeness(layer: Layer) -> Array:
    moments = layer.moments
    return _ratio(moments.radius**2, moments.xx + moments.yy + moments.x**2 + moments.y**2)


def _lopsidedness(layer: Layer) -> Array:
    return _ratio(np.hypot(layer.moments.x, layer.moments.y), layer.moments.radius)


def _half_turn_symmetry(layer: Layer) -> Array:
    turned = layer.deviation[:, ::-1]
    return _ratio(np.vecdot(layer.deviation, turned) / turned.shape[1], layer.variance)


def _against_finer(layer: Layer) -> Array:
    assert layer.finer is not None
    return _ratio(layer.mean, layer.mean + layer.finer.mean)


def _peak_against_finer(layer: Layer) -> Array:
    assert layer.finer is not None
    return _ratio(layer.peak, layer.peak + layer.finer.peak)


MEAN = Pooling("mean", "the mean strength of {}", lambda layer: layer.mean)
DISTRIBUTION = (
    _percentile("median", "the median strength of {}", 0.5),
    _percentile("top", "the strength of {} in the strongest 2% of the image", 0.98),
    Pooling("peak", "the peak strength of {}", lambda layer: layer.peak, _at_the_peak),
    Pooling("prominence", "the peak of {} against the mean", _prominence, _at_the_peak),
    Pooling("patchiness", "the patchiness of {}", _patchiness),
    Pooling("banding", "the clumping of {} into wider bands", _banding),
    _mean_within("in_dark", "in the dark areas", _in_the_dark),
    _mean_within("in_bright", "in the bright areas", _in_the_light),
)
POSITION = (
    Pooling("x", "the rightward offset of {}", lambda layer: layer.moments.x, unit="half-widths"),
    Pooling("y", "the downward offset of {}", lambda layer: layer.moments.y, unit="half-heights"),
    Pooling("spread", "the spread of {}", _spread, unit="half-widths"),
)
BY_PATCH = tuple(_mean_in_place(patch) for patch in PATCHES)
# None of these changes when the image is turned about its centre.
AROUND_THE_CENTRE = (
    *(_mean_in_place(ring) for ring in RINGS),
    *(_ring_against_peak(ring) for ring in RINGS),
    Pooling("radius", "the distance of {} from the centre", _radius, unit="half-widths"),
    Pooling("elongation", "the elongation of the area with {}", _elongation),
    Pooling("ring_likeness", "the ring-likeness of the area with {}", _ring_likeness),
    Pooling("lopsidedness", "the lopsidedness of {} about the centre", _lopsidedness),
    Pooling("symmetry", "the symmetry of {} under a half turn", _half_turn_symmetry),
)
# These compare a pattern with the layer's first map, which is all texture of that scale.
SHARE = _share_of_texture("share", "", _everywhere)
AGAINST_TEXTURE = (
    SHARE,
    _share_of_texture("central_share", " near the centre", _near_the_centre),
    _share_of_texture("dark_share", " in the dark areas", _in_the_dark),
    _share_of_texture("bright_share", " in the bright areas", _in_the_light),
    _share_of_texture("busiest_share", " in the busiest areas", _where_busiest),
    _mean_within("in_busiest", "in the busiest areas", _where_busiest),
)
AGAINST_FINER = (
    Pooling("to_finer", "the strength of {} against the next finer scale", _against_finer),
    Pooling(
        "peak_to_finer",
        "the peak of {} against the next finer scale",
        _peak_against_finer,
        _at_the_peak,
    ),
)
