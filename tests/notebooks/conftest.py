from pathlib import Path

import numpy as np
import pytest

from gaborscope import load_model
from gaborscope.model.artifact import read_artifact
from gaborscope.model.model import Model

FORMAT_1 = Path(__file__).parents[1] / "operations" / "format_1"


@pytest.fixture(params=["solitons", "solitons:1", "physics", "cores", "weaves"])
def any_model(request):
    """Both formats, a lone class that is its detector, and a filter bank."""
    if request.param == "weaves":
        return Model("weaves", 1, read_artifact(FORMAT_1 / "home/models/weaves/1"))
    return load_model(request.param)


@pytest.fixture
def weaves():
    """The files and labels of twelve textures."""
    files = sorted(FORMAT_1.glob("images/*.png"))
    return files, np.array([file.stem[:-1] for file in files])
