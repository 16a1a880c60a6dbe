import numpy as np
import pytest

from gaborscope import load_model


@pytest.fixture
def cores():
    return load_model("cores")


@pytest.fixture(scope="session")
def cloud_with():
    """Draw a noisy pancake, box or ring of radius 60 around (80, 75), with a hole at each place."""

    def draw(places=(), width=5.0, shape="pancake", seed=0, size=(150, 160)):
        y, x = np.ogrid[: size[0], : size[1]]
        out = np.hypot(x - 80, y - 75) / 60
        distance = {
            "pancake": out**2,
            "box": (np.maximum(abs(x - 80), abs(y - 75)) / 60) ** 20,
            "ring": ((out - 0.65) / 0.35) ** 8,
        }[shape]
        image = 1.5 * np.maximum(1 - distance, 0)
        for at_x, at_y in places:
            image = image * (1 - 0.85 * 0.5 ** (((x - at_x) ** 2 + (y - at_y) ** 2) * 4 / width**2))
        return image + np.random.default_rng(seed).normal(0, 0.03, size)

    return draw
