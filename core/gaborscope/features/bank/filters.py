"""The bank's filters. Each is separable, so filtering is two matrix products.

The matrices also mirror the image at its edges and sample the response on a coarser grid, so
nothing is padded, and no response is computed only to be thrown away.
"""

import math
from functools import lru_cache

import numpy as np

from gaborscope.arrays import Array, Plane
from gaborscope.features.gabor import envelope_gain

Shape = tuple[int, int]

# The envelope's width. It gives each filter a bandwidth of about one and a half octaves.
SIGMA_PER_WAVELENGTH = 0.4


def blurred(images: Plane, sigma: float, shape: Shape) -> Plane:
    """Return images (..., rows, columns) under a Gaussian blur, sampled on a grid of `shape`."""
    down = _blur_matrix(images.shape[-2], shape[0], sigma)
    across = _blur_matrix(images.shape[-1], shape[1], sigma)
    return down @ images @ across.T


def gabor_responses(images: Plane, wavelength: float, directions: int, shape: Shape) -> Array:
    """Filter images (..., rows, columns) into complex responses (..., directions, *shape).

    Filter `n` answers to stripes turned by n/directions of a half turn from the horizontal,
    anticlockwise with row 0 at the top. It ignores a constant. A bright line gives a positive
    real part, and an edge an imaginary one.
    """
    sigma = SIGMA_PER_WAVELENGTH * wavelength
    images = images[..., np.newaxis, :, :]
    down, across = _wave_matrices(images.shape[-2:], shape, wavelength, directions)
    # Read as real numbers, the complex matrices take half the arithmetic against a real image.
    responses: Array = down @ (images @ across.view(np.float32)).view(np.complex64)
    mean = float(envelope_gain(np.asarray(math.tau / wavelength), sigma))
    responses.real -= mean * blurred(images, sigma, shape)
    return responses


@lru_cache(maxsize=128)
def _wave_matrices(
    source: Shape, target: Shape, wavelength: float, directions: int
) -> tuple[Array, Array]:
    sigma, wavenumber = SIGMA_PER_WAVELENGTH * wavelength, math.tau / wavelength
    angles = np.arange(directions) * math.pi / directions
    down = _axis_matrices(source[0], target[0], sigma, wavenumber * np.cos(angles))
    across = _axis_matrices(source[1], target[1], sigma, wavenumber * np.sin(angles))
    return down, np.ascontiguousarray(across.mT)


@lru_cache(maxsize=256)
def _blur_matrix(source: int, target: int, sigma: float) -> Plane:
    return np.ascontiguousarray(_axis_matrices(source, target, sigma, np.zeros(1))[0].real)


def _axis_matrices(source: int, target: int, sigma: float, wavenumbers: Array) -> Array:
    """Return one-dimensional Gabor filters as matrices, (wavenumbers, target, source).

    A mirrored line is a sum of cosines. Each is split into its two waves, which are weighted by
    the filter's gain and summed at the centres of the target's pixels.
    """
    # Models of other recipes should not wait for this import.
    from scipy.fft import idct

    frequency = np.arange(source) * math.pi / source
    waves = np.exp(1j * np.outer((np.arange(target) + 0.5) * source / target, frequency))
    tuning = wavenumbers[:, np.newaxis, np.newaxis]
    forward = waves * envelope_gain(frequency - tuning, sigma)
    backward = waves.conj() * envelope_gain(-frequency - tuning, sigma)
    # The far tails would become denormal numbers in the products, which are very slow.
    matrices: Array = idct(forward + backward).round(9).astype(np.complex64)
    return matrices
