import io

import numpy as np
import pytest

from gaborscope.samples import SAMPLES
from gaborscope_training.simulation.scene import Scene


@pytest.fixture
def npy():
    def encode(values):
        file = io.BytesIO()
        np.save(file, values)
        return file.getvalue()

    return encode


@pytest.fixture
def crop():
    return np.load(SAMPLES / "partial.npy").astype(np.float32)


@pytest.fixture(scope="session")
def frames():
    return Scene.draw(["longitudinal"], 1).frames((240, 260))
