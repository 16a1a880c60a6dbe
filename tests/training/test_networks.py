"""These need torch, which `make test-networks` installs."""

import csv

import pytest

from gaborscope_training.datasets.opening import open_data
from gaborscope_training.reproduction import running
from gaborscope_training.reproduction.table_one import paper_table, with_flips

pytestmark = pytest.mark.skipif(not running.has_torch(), reason="run by `make test-networks`")


@pytest.fixture(autouse=True)
def few_explanations(monkeypatch):
    monkeypatch.setattr("gaborscope_training.reproduction.explanations.IMAGES_A_CLASS", 1)


def test_the_networks_are_scored_and_explained(save_npz, tmp_path):
    import torch

    from gaborscope_training.reproduction import explanations
    from gaborscope_training.reproduction.networks import network_results, pooled_crops

    torch.set_num_threads(1)
    table = with_flips(paper_table(open_data(save_npz())))
    crops = pooled_crops(table)
    results = list(network_results(table, crops, True, folds=2, repeats=1, seed=0))
    assert [result.method for result in results] == ["DNN", "CNN", "CAE+NN"]
    assert results[1].evaluation.scores.auc > 0.6
    explained = explanations.compare_explanations(table, crops, seed=0)
    assert [*explained.trials] == ["Grad-CAM", "LIME", "SHAP", "EGF+EBM"]
    assert all(
        trial.heat.shape == (132, 164) for each in explained.trials.values() for trial in each
    )
    assert all(trial.share > 0.8 for trial in explained.trials["EGF+EBM"])
    explanations.draw(explained, tmp_path / "maps.png")
    assert (tmp_path / "maps.png").read_bytes().startswith(b"\x89PNG")


def test_with_torch_the_command_runs_the_networks_too(gaborscope, save_npz, tmp_path, monkeypatch):
    for name in "_EPOCHS", "_AUTOENCODER_EPOCHS":
        monkeypatch.setattr(f"gaborscope_training.reproduction.networks.{name}", 1)
    monkeypatch.setattr(running, "render_report", lambda *_: "report")
    monkeypatch.setattr(running.table_one, "FEATURE_SETS", ("GF",))
    out = tmp_path / "out"
    ran = gaborscope(
        "reproduce", save_npz(simulated=True), "--out", out, "--folds", 2, "--repeats", 1
    )
    rows = csv.DictReader((out / "table1.csv").read_text().splitlines())
    measured = {(row["method"], row["flips"]) for row in rows if row["images"] == "simulated"}
    assert measured >= {(m, flips) for m in ("DNN", "CNN", "CAE+NN") for flips in ("True", "False")}
    assert "| Grad-CAM |" in ran.stdout
    assert "3 held-out SIMULATED images" in (out / "explanations.md").read_text("utf-8")
