"""The Gabor filter, in the Fourier domain. Every recipe filters with it."""

import numpy as np

from gaborscope.arrays import Array


def envelope_gain(frequency: Array, sigma: Array | float) -> Array:
    """Return the gain of a Gaussian of unit area, at frequencies in radians per pixel."""
    gain: Array = np.exp(-0.5 * (sigma * frequency) ** 2)
    return gain


def wave_gain(frequency: Array, sigma: Array | float, wavenumber: Array | float) -> Array:
    """Return the gain of a Gaussian times a complex wave, less as much Gaussian as zeroes its mean.

    A Gabor filter is separable: this along its wave, times `envelope_gain` along its crests.
    """
    mean = envelope_gain(np.asarray(wavenumber), sigma)
    gain: Array = envelope_gain(frequency - wavenumber, sigma)
    gain -= mean * envelope_gain(frequency, sigma)
    return gain
