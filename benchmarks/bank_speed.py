"""Time the filter bank against scikit-image's `gabor` over the same filters, on one core.

    python benchmarks/bank_speed.py [--sides 128 1024]

Both give every response at every pixel of one random image. scikit-image's kernels do not have a
zero mean, so the comparison of the results takes that part off its responses, untimed.
"""

import argparse
import math
import time

import numpy as np
from scipy.ndimage import gaussian_filter
from skimage.filters import gabor
from threadpoolctl import threadpool_limits

from gaborscope.features.bank.filters import SIGMA_PER_WAVELENGTH, gabor_responses
from gaborscope.features.bank.measure import bank_values, working_image
from gaborscope.features.bank.patterns import DIRECTIONS
from gaborscope.features.bank.recipe import BankRecipe
from gaborscope.images.shot import Shot


def ours(image, wavelengths):
    return [gabor_responses(image, length, DIRECTIONS, image.shape) for length in wavelengths]


def theirs(image, wavelengths):
    def response(wavelength, direction):
        sigma = SIGMA_PER_WAVELENGTH * wavelength
        theta = math.pi / 2 - direction * math.pi / DIRECTIONS
        real, imaginary = gabor(image, 1 / wavelength, theta, sigma_x=sigma, sigma_y=sigma)
        return real + 1j * imaginary

    return [np.array([response(length, n) for n in range(DIRECTIONS)]) for length in wavelengths]


def least_correlation(image, wavelengths, our_responses, their_responses):
    mean = math.exp(-0.5 * (math.tau * SIGMA_PER_WAVELENGTH) ** 2)
    correlations = []
    for length, mine, other in zip(wavelengths, our_responses, their_responses, strict=True):
        other = other - mean * gaussian_filter(image, SIGMA_PER_WAVELENGTH * length)
        correlations.append(np.corrcoef(abs(mine).ravel(), abs(other).ravel())[0, 1])
    return min(correlations)


def timed(function, *arguments):
    """Return the result and the processor's seconds, which other programs do not add to."""
    start = time.process_time()
    result = function(*arguments)
    return result, time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sides", type=int, nargs="+", default=[128, 1024])
    options = parser.parse_args()
    recipe = BankRecipe()
    wavelengths = recipe.wavelengths

    def all_features(image):
        return bank_values(working_image(Shot.of(image), recipe), recipe)

    print(f"{len(wavelengths) * DIRECTIONS} filters, wavelengths {wavelengths} px")
    print("| Image | scikit-image | Bank, first call | Bank | Ratio | Correlation | All features |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    for side in options.sides:
        image = np.random.default_rng(0).standard_normal((side, side), np.float32)
        their_responses, their_time = timed(theirs, image, wavelengths)
        our_responses, first_time = timed(ours, image, wavelengths)
        our_time = np.median([timed(ours, image, wavelengths)[1] for _ in range(3)])
        feature_time = np.median([timed(all_features, image)[1] for _ in range(5)])
        agreement = least_correlation(image, wavelengths, our_responses, their_responses)
        print(
            f"| {side} x {side} | {their_time:.3g} s | {first_time:.3g} s | {our_time:.3g} s "
            f"| {their_time / our_time:.0f} | {agreement:.3f} | {feature_time * 1000:.0f} ms |"
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
