import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from gaborscope import GaborscopeError, load_model
from gaborscope_training import GaborFeatures
from gaborscope_training.simulation.scene import Scene


def accuracy(features, images, labels):
    pipeline = make_pipeline(features, StandardScaler(), LogisticRegression())
    return cross_val_score(pipeline, images, labels, cv=3, error_score="raise").mean()


def test_a_pipeline_learns_to_count_under_cross_validation():
    counts = np.arange(30) % 3
    images = np.array([Scene.draw(["longitudinal"] * n, i).crop() for i, n in enumerate(counts)])
    assert accuracy(GaborFeatures("solitons"), images, counts > 0) > 0.9
    assert accuracy(GaborFeatures("solitons", add_count=True), images, counts) > 0.75


def test_a_pipeline_learns_textures_from_files(weaves):
    assert accuracy(GaborFeatures("bank"), *weaves) > 0.9


def test_each_image_gets_one_named_row_also_from_workers():
    model, pair = load_model(), Scene.draw(["partial", "longitudinal"], 0).crop()
    images = [pair, pair[:, ::-1], Scene.draw([], 0).crop(), np.zeros((50, 60))]
    features = GaborFeatures(model.recipe, fill_value=np.nan, add_count=True, n_jobs=2)
    with pytest.warns(UserWarning, match="rows of nan: 1 no_atoms"):
        table = clone(features.set_output(transform="pandas")).fit_transform(images)
    assert table.pop("count").tolist() == [2, 2, 0, 0]
    assert table[2:].isna().all(axis=None)
    likeliest = [
        np.argmax([e.confidence for e in model.predict(i).excitations]) for i in images[:2]
    ]
    assert sorted(likeliest) == [0, 1]
    for row, index in enumerate(likeliest):
        features = model.explain(images[row], excitation=index).features
        assert table.loc[row].to_dict() == pytest.approx(features)


@pytest.mark.parametrize("images", [np.ones((40, 40)), "shot.npy", iter([np.ones((40, 40))])])
def test_anything_but_a_collection_of_shots_is_refused(images):
    with pytest.raises(GaborscopeError, match="shot"):
        GaborFeatures("cores").fit_transform(images)
