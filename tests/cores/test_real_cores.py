"""The places in `expected.json` are model-labelled, but for Oxford's, which are its authors'."""

import json

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from gaborscope import load_model, read_image


@pytest.fixture
def gaps(cores, reference_data):
    """Return the distance of each core that is found, a row each, from each listed place."""

    def measure(name):
        folder = reference_data / "excitations"
        listed = json.loads((folder / "expected.json").read_text())[f"{name}.npy"]
        found = [(core.x, core.y) for core in cores.predict(folder / f"{name}.npy").excitations]
        return cdist(found, np.transpose([listed["x"], listed["y"]]))

    return measure


@pytest.mark.parametrize("count", [1, 3])
def test_the_boxes_have_the_cores_that_their_paper_states(gaps, count):
    found = gaps(f"LKB_box_{count}")
    assert len(found) == count and (found.min(axis=0) < 4).all()


def test_most_cores_are_found_among_strong_sound(gaps):
    assert (gaps("Oxford_2d_gas").min(axis=0) < 3).sum() >= 5


def test_two_clusters_are_found_under_speckle(gaps):
    is_near = gaps("Queensland_clusters") < 45
    assert (is_near.sum(axis=0) >= 6).all() and (~is_near.any(axis=1)).sum() <= 5


def test_a_lattice_has_over_a_hundred(gaps):
    assert len(gaps("lattice")) > 100


@pytest.mark.parametrize(
    "name", ["LKB_box_1", "LKB_box_3", "Oxford_2d_gas", "Queensland_clusters", "lattice"]
)
def test_the_default_model_names_cores(reference_data, name):
    answer = load_model().predict(reference_data / "excitations" / f"{name}.npy")
    assert answer.status == "unfamiliar" and "`cores`" in answer.message


def test_no_real_stripe_or_plain_cloud_gives_a_core(cores, reference_data):
    labs = reference_data / "labs"
    patterns = "excitations/MIT*", "excitations/Rice*", "nist/*.npy", "labs/MIT*", "labs/*.ascii"
    images = [read_image(path) for one in patterns for path in reference_data.glob(one)]
    images += [*read_image(labs / "JQI_1d.h5")]
    for name in "Rice_0050", "JQI_ring", "Columbia_opaque":
        paths = (next(labs.glob(f"{name}_{frame}.*")) for frame in ("atoms", "light", "dark"))
        frames = [read_image(path) for path in paths]
        images += [*frames, np.array(frames)]
    assert len(images) > 40 and not any(cores.predict(image).count for image in images)
