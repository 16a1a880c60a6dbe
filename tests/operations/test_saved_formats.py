"""`format_1` is a GABORSCOPE_HOME as the first release wrote it. Labs have such folders.

Never write it anew to make these pass. A new format gets a new folder beside it.
"""

import math
import shutil
from pathlib import Path

import numpy as np
import pytest
from log_client import CROP

from gaborscope_service.log.labelled import labelled_shots


@pytest.fixture(autouse=True)
def saved_home(home):
    shutil.copytree(Path(__file__).with_name("format_1"), home)


def test_a_saved_model_gives_the_scores_it_was_saved_with(store):
    model = store.get("tiny")
    assert (model.feature_names, model.tables.names) == (["width", "skew"], ("narrow", "wide"))
    rows = np.array([[4.0, -1.0], [4.0, 1.0], [20.0, 1.0]])
    assert model.tables.logits(rows).tolist() == [[2.75, -2.75], [3.25, -3.25], [-2.75, 2.75]]


def test_a_saved_log_is_listed_and_added_to(started):
    with started() as client:
        reply = client.post("/predict?model=tiny", content=CROP).json()
        new, failed, corrected = client.get("/shots").json()["shots"]
        assert client.get("/drift?model=tiny").json()["shots"] == 2
        assert len(client.get("/shots?status=no_atoms").json()["shots"]) == 1
    assert (new["id"], new["label"]) == (reply["id"], "narrow")
    assert (failed["shot"], failed["status"], failed["has_image"]) == ("run2", "no_atoms", False)
    assert (corrected["label"], corrected["correction"]) == ("narrow", "wide")
    assert corrected["probabilities"]["narrow"] == pytest.approx(1 / (1 + math.exp(-3.25)))


def test_a_saved_log_still_gives_its_labelled_images_to_training(home):
    (shot,) = labelled_shots(home, "tiny")
    assert (shot.shot, shot.label, shot.image.shape) == ("run1", "wide", (132, 164))
    assert (shot.image.sum(), shot.image[66, 60]) == pytest.approx((10760.85, 1.68633), rel=1e-5)
