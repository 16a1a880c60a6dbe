"""The Gabor filter written out in pixels, as the reference for the search in the Fourier domain."""

import numpy as np
from scipy.signal import fftconvolve

from gaborscope.features.solitons.quads import HIGH_PASS_SIGMA, NORMALISATION


def _gaussian(sigma: float) -> tuple[np.ndarray, np.ndarray]:
    offsets = np.arange(-round(4.5 * sigma), round(4.5 * sigma) + 1)
    return offsets, np.exp(-0.5 * (offsets / sigma) ** 2)


def kernel_factors(
    sigma_x: float, sigma_y: float, wavenumber: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the kernel along the stripe and across it, with the high pass folded in."""
    offsets, envelope = _gaussian(sigma_x)
    wave = envelope * np.exp(1j * wavenumber * offsets)
    wave -= envelope * wave.sum() / envelope.sum()
    offsets, blur = _gaussian(HIGH_PASS_SIGMA)
    across = np.convolve(wave, (offsets == 0) - blur / blur.sum())
    return _gaussian(sigma_y)[1] * (sigma_x * sigma_y) ** -NORMALISATION / (2 * np.pi), across


def direct_response(
    image: np.ndarray, sigma_x: float, sigma_y: float, wavenumber: float, mode: str = "full"
) -> np.ndarray:
    return fftconvolve(image, np.outer(*kernel_factors(sigma_x, sigma_y, wavenumber)), mode)
