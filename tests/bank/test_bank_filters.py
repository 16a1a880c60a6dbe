import math

import numpy as np
import pytest
from scipy import ndimage

from gaborscope.features.bank.filters import SIGMA_PER_WAVELENGTH, blurred, gabor_responses

IMAGE = np.random.default_rng(0).standard_normal((45, 60), np.float32)


@pytest.mark.parametrize("direction", range(8))
def test_a_response_is_the_convolution_with_a_zero_mean_gabor_kernel(direction):
    wavelength, angle = 6.0, direction * math.pi / 8
    y, x = np.mgrid[-12:13, -12:13]
    envelope = np.exp(-(x**2 + y**2) / (2 * (SIGMA_PER_WAVELENGTH * wavelength) ** 2))
    envelope /= envelope.sum()
    kernel = envelope * np.exp(1j * math.tau / wavelength * (x * np.sin(angle) + y * np.cos(angle)))
    kernel -= kernel.sum() * envelope

    response = gabor_responses(IMAGE, wavelength, 8, IMAGE.shape)[direction]

    np.testing.assert_allclose(response, ndimage.convolve(IMAGE, kernel), atol=1e-4)


def test_a_coarser_grid_samples_the_same_response():
    everywhere = gabor_responses(IMAGE, 12.0, 8, (45, 60))
    sampled = gabor_responses(IMAGE, 12.0, 8, (15, 20))
    np.testing.assert_allclose(sampled, everywhere[:, 1::3, 1::3], atol=1e-5)


def test_a_constant_gives_no_response():
    assert abs(gabor_responses(np.ones((24, 30), np.float32), 3.0, 8, (24, 30))).max() < 1e-5


def test_the_blur_is_gaussian():
    expected = ndimage.gaussian_filter(IMAGE, 2.0, truncate=6)
    np.testing.assert_allclose(blurred(IMAGE, 2.0, IMAGE.shape), expected, atol=1e-5)
