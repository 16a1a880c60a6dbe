import numpy as np
import pytest

from gaborscope.apparatus import Apparatus
from gaborscope.features.reading import Reading
from gaborscope.features.solitons.recipe import SolitonRecipe
from gaborscope.features.status import Status
from gaborscope.model.model import Model
from gaborscope_training.datasets.opening import open_data
from gaborscope_training.simulation.labelled import simulate
from gaborscope_training.training import train

# A lab names its classes as it likes.
NAMES = {"longitudinal": "plain", "partial": "<b>$part$</b>", "vortex": "a & b"}
FEATURES = ("amplitude_difference", "skew_difference", "width", "dip_y", "top_left_over_top_right")


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A small model with its evaluation, whose table holds every training row."""
    shots = list(simulate({"longitudinal": 130, "partial": 70, "vortex": 40}))
    labels = [NAMES[label] for _, label, _ in shots]
    labels[:6] = ["a & b"] * 6  # so that the model makes some mistakes
    path = tmp_path_factory.mktemp("data") / "shots.npz"
    images = [image for image, *_ in shots]
    np.savez(path, images=[*images, np.zeros_like(images[0])], labels=[*labels, "plain"])
    return train(open_data(path, Apparatus(angle=0.0)), SolitonRecipe(kept=FEATURES), folds=2)


@pytest.fixture(scope="session")
def model(trained):
    return Model("lab", 1, trained.artifact)


@pytest.fixture(scope="session")
def table(trained):
    every = trained.evaluation.table
    return every.rows(every.is_measured)


@pytest.fixture(scope="session")
def explain_row(model):
    """Explain a row of features as if a shot had given it."""
    return lambda row: model.explanation(Reading((132, 164), Status.OK, rows=(np.array(row),)))
