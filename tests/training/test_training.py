import multiprocessing
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import gaborscope_training
from gaborscope import load_model
from gaborscope.errors import InvalidInputError
from gaborscope.features.recipe import RECIPES
from gaborscope.model.artifact import write_artifact
from gaborscope.model.store import Store
from gaborscope_training.datasets.opening import open_data
from gaborscope_training.datasets.samples import DataSet
from gaborscope_training.training import train


@pytest.fixture(scope="module")
def artifact(shots):
    data = DataSet.of("shots.npz", zip(shots[0], shots[1].tolist(), strict=True))
    return train(data, RECIPES["solitons"], folds=2).artifact


def test_a_first_version_is_used_at_once_and_has_its_report(gaborscope, save_npz, shots, home):
    printed = gaborscope("train", save_npz(simulated=True), "--name", "lab").stdout
    report = home / "models" / "lab" / "1" / "report.html"
    assert "SIMULATED" in printed
    assert "lab:1, which is now in use" in printed
    assert str(report) in printed
    assert "vortex" in report.read_text("utf-8")
    model = load_model("lab")
    assert model.card.simulated
    assert model.predict(shots[0][40]).label == "partial"
    with pytest.raises(InvalidInputError, match="lab:1 was trained on it"):
        gaborscope("evaluate", save_npz(), "--model", "lab")


def test_the_order_of_the_files_does_not_change_a_byte(artifact, save_npz, shots, tmp_path):
    order = np.random.default_rng(0).permutation(72)
    shuffled = open_data(save_npz(images=shots[0][order], labels=shots[1][order]))
    written = []
    for one in (artifact, train(shuffled, RECIPES["solitons"], folds=2).artifact):
        write_artifact(one, tmp_path)
        written.append([(tmp_path / name).read_bytes() for name in ("model.json", "tables.npz")])
    assert written[0] == written[1]


def test_the_test_parts_labels_have_no_effect_on_the_model(save_npz, shots):
    split = np.array(["train", "val", "test"] * 24)
    spoilt = np.where(split == "test", "partial", shots[1])
    honest, other = (
        train(open_data(save_npz(split=split, labels=labels)), RECIPES["solitons"]).artifact
        for labels in (shots[1], spoilt)
    )
    assert len(honest.fingerprints) == 48
    assert honest.card.scores.accuracy > other.card.scores.accuracy
    rows = honest.percentiles
    assert np.array_equal(honest.tables.logits(rows), other.tables.logits(rows))


def test_a_bank_adapts_to_the_images_and_keeps_only_what_it_uses(tmp_path, home):
    random = np.random.default_rng(0)
    for index in range(32):
        side = 28 + index % 3 * 2
        image = 2 + np.sin(np.arange(side)) + 0.3 * random.random((side, side))
        folder = (
            tmp_path / "data" / ("train", "test")[index >= 24] / ("upright", "level")[index % 2]
        )
        folder.mkdir(parents=True, exist_ok=True)
        np.save(folder / f"{index}.npy", image.T if index % 2 else image)
    artifact, evaluation = train(open_data(tmp_path / "data"), RECIPES["bank"])
    assert artifact.recipe.size == (30, 30)
    assert len(artifact.recipe.features) < len(evaluation.table.recipe.features)
    # Its terms need about ten, which are too few to tell that an image is unfamiliar.
    assert len(artifact.recipe.features) > 40
    model = Store(home).add("stripes", artifact)
    served = model.predict(evaluation.table.samples[0].load()).probabilities
    assert [*served.values()] == pytest.approx(evaluation.predictions.probabilities[0, 0])
    assert evaluation.scores.accuracy == 1


def test_two_trainings_at_once_get_two_versions(artifact, home):
    seeded = [
        replace(artifact, card=artifact.card.model_copy(update={"seed": s})) for s in range(4)
    ]
    with ThreadPoolExecutor(4) as pool:
        models = list(pool.map(lambda one: Store(home).add("lab", one), seeded))
    assert sorted(model.version for model in models) == [1, 2, 3, 4]
    assert [Store(home).get(f"lab:{model.version}").card.seed for model in models] == [0, 1, 2, 3]


@pytest.mark.skipif(os.name == "nt", reason="needs fork and SIGKILL")
@pytest.mark.parametrize("step", ["numpy.savez_compressed", "os.fsync", "pathlib.Path.replace"])
def test_a_killed_training_leaves_the_store_as_it_was(artifact, home, monkeypatch, step):
    def add_and_die():
        monkeypatch.setattr(step, lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL))
        Store(home).add("lab", artifact)

    Store(home).add("lab", artifact)
    process = multiprocessing.get_context("fork").Process(target=add_and_die)
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    assert [*Store(home).versions("lab")] == [1]
    # A number that was claimed before the kill is never used.
    assert Store(home).add("lab", artifact).version in (2, 3)


def test_a_dask_cluster_gives_the_same_table_and_scores(gaborscope, save_npz, tmp_path):
    distributed = pytest.importorskip("distributed")
    path, tables, scores = save_npz(), [], []
    loopback = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, processes=False, **loopback
    ) as cluster:
        for where in ([], ["--scheduler", cluster.scheduler_address]):
            gaborscope("tabularize", path, "--out", tmp_path / "table.csv", *where)
            tables.append((tmp_path / "table.csv").read_text())
            scores.append(gaborscope("evaluate", path, "--folds", 2, "--repeats", 1, *where).stdout)
        assert cluster.workers[0].state.executed_count >= 6
    assert tables[0] == tables[1]
    assert scores[0] == scores[1]


def test_python_trains_the_model_that_the_command_does(gaborscope, save_npz, no_report, capsys):
    printed = gaborscope("train", save_npz(), "--name", "lab", "--angle", 0).stdout
    model = gaborscope_training.train(str(save_npz()), name="own", angle=0, jobs=1)
    assert capsys.readouterr().out == printed.replace("lab:", "own:").replace("/lab/", "/own/")
    rows = model.artifact.percentiles
    for stored in load_model("own"), load_model("lab"):
        np.testing.assert_array_equal(stored.tables.logits(rows), model.tables.logits(rows))
        assert stored.card == model.card
    with pytest.raises(InvalidInputError, match="savez"):
        gaborscope_training.train(np.ones((3, 40, 40)), name="own")
