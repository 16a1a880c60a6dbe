import csv
import json

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import adjusted_rand_score
from typer.testing import CliRunner

from gaborscope.apparatus import Apparatus
from gaborscope.arrays import ColourImage
from gaborscope.errors import InvalidInputError
from gaborscope.features.base import Feature
from gaborscope.features.recipe import RECIPES
from gaborscope_cli.main import app
from gaborscope_training.clustering import neighbours
from gaborscope_training.clustering.clusters import cluster_data
from gaborscope_training.clustering.grouping import find_groups
from gaborscope_training.clustering.saving import save_clusters
from gaborscope_training.clustering.traits import TraitFinder
from gaborscope_training.datasets.opening import open_data
from gaborscope_training.datasets.samples import DataSet
from gaborscope_training.simulation.labelled import simulate
from gaborscope_training.training import train

BANK = RECIPES["bank"]
KINDS = np.arange(36) % 3


@pytest.fixture
def folder(tmp_path):
    """Unlabelled pictures of mixed sizes, with stripes in one of three directions."""
    random = np.random.default_rng(0)
    (tmp_path / "pictures").mkdir()
    for index, kind in enumerate(KINDS):
        y, x = np.indices(random.integers(28, 36, 2))
        stripes = np.cos([x, y, (x + y) / 1.4][kind] + random.uniform(0, 6))
        pixels = 128 + 50 * stripes + random.normal(0, 12, x.shape)
        Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / "pictures" / f"{index:02}.png")
    return tmp_path / "pictures"


def run(*arguments):
    words = ["cluster", *map(str, arguments), "--recipe", "bank", "--jobs", "1"]
    return CliRunner().invoke(app, words)


def blobs(sizes):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    random = np.random.default_rng(0)
    return random.normal(size=(len(sizes), 200))[truth] + random.normal(
        size=(len(truth), 200)
    ), truth


@pytest.mark.parametrize("sizes", [[150], [90, 60], [70, 50, 30, 20, 15]])
def test_the_number_of_groups_is_found_and_the_largest_comes_first(sizes):
    values, truth = blobs(sizes)
    assert find_groups(values, BANK).groups.tolist() == truth.tolist()


def test_rows_beyond_the_graph_join_their_neighbours(monkeypatch):
    monkeypatch.setattr(neighbours, "MOST_IN_GRAPH", 100)
    values, truth = blobs([200, 150, 100])
    assert find_groups(values, BANK).groups.tolist() == truth.tolist()


def test_a_given_count_is_obeyed():
    assert find_groups(blobs([90, 60])[0], BANK, count=4).count == 4


def test_rows_that_are_all_alike_are_one_group():
    assert find_groups(np.ones((10, 60)), BANK).count == 1


def test_simulated_partials_are_set_apart_from_longitudinal_solitons():
    shots = simulate({"longitudinal": 60, "partial": 30})
    data = DataSet.of("shots", ((image, label) for image, label, _ in shots), simulated=True)

    in_largest = cluster_data(data, RECIPES["solitons"]).assignments == 0

    is_partial = np.array([sample.label == "partial" for sample in data.samples])
    assert in_largest[~is_partial].mean() > 0.75
    assert in_largest[is_partial].mean() < 0.2


def test_traits_say_how_a_group_differs_and_do_not_repeat_each_other():
    random = np.random.default_rng(0)
    values, members = random.normal(size=(200, 5)), np.arange(200) < 50
    values[members, 0] -= 5
    values[:, 1] = 2 * values[:, 0]
    values[members, 2] += random.choice([-3, 3], 50)
    finder = TraitFinder(values, [Feature(name, "", name) for name in "abcde"])

    traits = [(trait.feature.name, trait.direction) for trait in finder.traits(members, 5)]

    assert traits == [("a", "lower"), ("c", "further from the usual")]


def test_the_json_gives_every_image_its_group_and_copies_the_same_one(folder):
    (folder / "copy.png").write_bytes((folder / "04.png").read_bytes())
    (folder / "damaged.png").write_bytes(b"\x89PNG")

    answer = json.loads(run(folder, "--json").stdout)

    *pictures, copy, damaged = answer["assignments"]
    assert answer["count"] == 3
    assert adjusted_rand_score(KINDS, pictures) == 1
    assert (copy, damaged) == (pictures[4], -1)


def test_the_named_groups_can_be_trained_on(folder, tmp_path):
    run(folder, "--out", tmp_path / "out", "--count", 2)
    labels = tmp_path / "out" / "groups.csv"
    labels.write_text(labels.read_text().replace("group_0", "most").replace("group_1", "rest"))

    artifact, evaluation = train(open_data(labels), BANK, 0)

    assert artifact.card.classes == {"most": 24, "rest": 12}
    assert evaluation.scores.accuracy == 1
    assert next(csv.DictReader(labels.read_text().splitlines()))["source"] == "00.png"


def test_the_report_stands_alone_and_escapes_names(folder, home):
    (folder / "<script>.png").write_bytes(b"")

    assert "group_2: 12 images" in run(folder).stdout

    report = (home / "groups" / "pictures-1" / "report.html").read_text()
    assert "&lt;script&gt;" in report
    assert "<script>" not in report
    assert report.count("<img") == report.count('<img src="data:image/png') == 24
    assert "stripe" in report


def test_an_earlier_csv_is_never_overwritten(folder, tmp_path):
    (tmp_path / "groups.csv").write_text("my names")
    assert run(folder, "--out", tmp_path).exit_code == 2
    assert (tmp_path / "groups.csv").read_text() == "my names"


def test_pictures_given_to_a_soliton_recipe_are_pointed_to_the_bank(folder):
    with pytest.raises(InvalidInputError, match="--recipe bank"):
        cluster_data(open_data(folder), RECIPES["solitons"])


@pytest.mark.parametrize("kind", [np.uint8, np.uint16, np.float32])
def test_copies_of_colour_pictures_are_still_colour_pictures(tmp_path, kind):
    pictures = np.random.default_rng(0).integers(0, 255, (12, 24, 24, 3)).astype(kind)
    data = DataSet.of("pictures", ((picture.view(ColourImage), "") for picture in pictures))
    save_clusters(cluster_data(data, BANK, 2), tmp_path)
    for copy, picture in zip(open_data(tmp_path / "groups.csv").samples, pictures, strict=True):
        assert copy.shot().colour
        assert np.array_equal(copy.load(), picture)


@pytest.mark.parametrize(("select", "names"), [("/top", "a"), ("a, b, c", "abc")])
def test_copies_open_with_the_apparatus_that_opened_their_originals(tmp_path, select, names):
    (tmp_path / "shots").mkdir()
    shots = np.random.default_rng(0).random((12, len(names), 24, 24))
    for index, frames in enumerate(shots):
        arrays = {f"top/{name}": frame for name, frame in zip(names, frames, strict=True)}
        np.savez(tmp_path / "shots" / f"{index:02}.npz", side=frames[0], **arrays)
    apparatus = Apparatus.of(select=select)
    save_clusters(cluster_data(open_data(tmp_path / "shots", apparatus), BANK, 2), tmp_path)
    for opened_with in apparatus, Apparatus():
        copies = open_data(tmp_path / "groups.csv", opened_with).samples
        assert np.array_equal([copy.shot().frames for copy in copies], shots)
