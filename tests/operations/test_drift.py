from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import ndimage

from gaborscope import load_model
from gaborscope.images.shot import Shot
from gaborscope_service.log.database import log_path
from gaborscope_service.log.writer import LogWriter
from gaborscope_training.simulation.lab import Lab
from gaborscope_training.simulation.scene import Scene

# A corner of the training range: small, faint and quiet.
LAB = Lab(radius_x=(54, 56), aspect=(0.8, 0.82), peak=(1.2, 1.4), noise=(0.02, 0.025))


def crop(seed, kinds=("longitudinal",), **changes):
    return Scene.draw(kinds, seed, replace(LAB, **changes)).crop()


def noisy(image):
    return image + np.random.default_rng(0).normal(0, image.max() / 2, image.shape)


KINDS = {
    "plain": crop,
    "empty": lambda seed: crop(seed, ()),
    "failed": lambda _: np.zeros((132, 164)),
    "blurred": lambda seed: ndimage.gaussian_filter(crop(seed), 6),
    "noisy": lambda seed: noisy(crop(seed)),
    "soft": lambda seed: crop(seed, blur=(3.5, 3.5)),
    "grainy": lambda seed: crop(seed, noise=(0.05, 0.06)),
    "large": lambda seed: crop(seed, radius_x=(66, 68)),
    "canted": lambda seed: crop(seed, ["canted"]),
}


@cache
def answered(kind, seed):
    model = load_model()
    reading = model.read(Shot.of(KINDS[kind](seed)))
    return model.prediction(reading), reading


@pytest.fixture
def drift_after(client, home):
    """Log a shot of each of these kinds, from twenty of each, and ask the service."""
    writer, random = LogWriter(log_path(home), 10**9), np.random.default_rng(0)

    def log(kinds):
        for kind in kinds:
            writer.add(*answered(kind, int(random.integers(20))))
        return client.get("/drift").json()

    writer.open()
    yield log
    writer.close()


def moved(drift):
    return [feature["name"] for feature in drift["features"] if feature["drifted"]]


@pytest.mark.parametrize(
    ("kind", "name"),
    [("blurred", "unclear_shots"), ("noisy", "cloud_noise"), ("failed", "failed_shots")],
)
def test_shots_that_were_never_good_are_reported(drift_after, kind, name):
    drift = drift_after([kind] * 200)
    assert (drift["drifted"], drift["shots"], moved(drift)[0]) == (True, 200, name)


@pytest.mark.parametrize(
    ("kinds", "name", "words"),
    [
        (["grainy"], "cloud_noise", "60 shots ago, the noise over the cloud's peak rose from 2"),
        (["large"], "cloud_length", "long radius rose from 5"),
        (["soft"], "excitation_sharpness", "depth over their width fell from"),
        (["empty"], "empty_shots", "no excitation rose from 0% to 100%"),
        (["canted"], "class_canted", "the share of canted rose"),
        (["failed", "plain", "plain"], "failed_shots", "commonest failure is no_atoms"),
    ],
)
def test_a_change_from_the_earlier_shots_is_named(drift_after, kinds, name, words):
    assert not drift_after(["plain"] * 100)["drifted"]
    drift = drift_after(kinds * (60 // len(kinds)))
    assert name in moved(drift)
    assert words in drift["message"]
    assert all(f["against"] == "earlier" for f in drift["features"] if f["drifted"])


def test_a_fault_that_was_mended_is_forgotten(drift_after):
    assert drift_after(["plain"] * 150 + ["grainy"] * 40)["drifted"]
    assert not drift_after(["plain"] * 100)["drifted"]


def test_solitons_that_decay_over_two_scans_are_no_drift(drift_after):
    survives = np.random.default_rng(1).random(600) < np.tile(np.exp(-np.arange(300) / 100), 2)
    for block in survives.reshape(-1, 50):
        assert moved(drift_after(np.where(block, "plain", "empty").tolist())) == []
