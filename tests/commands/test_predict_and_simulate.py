import csv
import io
import json
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from unittest.mock import Mock

import numpy as np
import pytest
from rich.console import Console
from typer.testing import CliRunner

from gaborscope import load_model
from gaborscope.errors import InvalidInputError
from gaborscope.samples import SAMPLES
from gaborscope_cli import predictions
from gaborscope_cli.main import app
from gaborscope_training import workers
from gaborscope_training.datasets.opening import open_data
from gaborscope_training.simulation.scene import Scene


def run(*arguments):
    return CliRunner().invoke(app, [str(word) for word in arguments], catch_exceptions=False)


def test_predict_prints_the_python_calls_answer():
    file = SAMPLES / "vortex.npy"
    expected = load_model("paper").predict(file).model_dump(mode="json") | {"shot": str(file)}
    assert json.loads(run("predict", file, "--model", "paper", "--json").stdout) == expected


def test_predict_takes_a_folder_of_frames_stacks_and_broken_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "=run").mkdir()
    frames = Scene.draw(["longitudinal"], 4).frames((240, 260))
    for name, frame in zip(["atoms", "light", "dark"], frames, strict=True):
        np.save(f"=run/1_{name}.npy", frame)
    (tmp_path / "=run/2.tif").write_bytes(b"II*\0")
    np.save("=run/3.npy", [frames, frames[[1, 0, 2]]])
    np.save("=run/4.npy", Scene.draw(["longitudinal"] * 2, 1).crop())

    result = run("predict", "=run", "--csv", "out.csv")

    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [(row["shot"], row["status"]) for row in rows] == [
        ("'=run/1_atoms.npy", "ok"),
        ("'=run/2.tif", "unreadable"),
        ("'=run/3.npy[0]", "ok"),
        ("'=run/3.npy[1]", "swapped_frames"),
        ("'=run/4.npy", "several"),
        ("'=run/4.npy", "several"),
    ]
    assert (result.exit_code, len(result.stdout.splitlines())) == (1, 5)


@pytest.mark.parametrize("is_stack", [True, False])
def test_a_data_set_past_the_pixel_limit_is_shared_among_processes(tmp_path, monkeypatch, is_stack):
    monkeypatch.setenv("GABORSCOPE_MAX_PIXELS", "100000")
    images = [np.load(SAMPLES / f"{kind}.npy") for kind in ("partial", "vortex")] * 20
    separate = {f"images/{index}": image for index, image in enumerate(images)}
    stack = {"images": images, "labels": ["unknown"] * 40}
    np.savez(tmp_path / "a.npz", **(stack if is_stack else separate))
    monkeypatch.setattr(predictions, "ProcessPoolExecutor", pool := Mock(wraps=ProcessPoolExecutor))
    lines = run("predict", tmp_path / "a.npz", "--json", "--jobs", 2).stdout.splitlines()
    assert [json.loads(line)["label"] for line in lines] == ["partial", "vortex"] * 20
    assert pool.called


def test_results_stay_on_standard_output_while_a_terminal_shows_progress(monkeypatch):
    monkeypatch.setattr(workers, "console", Console(file=io.StringIO(), force_terminal=True))
    result = run("predict", SAMPLES / "partial.npy", SAMPLES / "vortex.npy", "--json")
    labels = [json.loads(line)["label"] for line in result.stdout.splitlines()]
    assert labels == ["partial", "vortex"]


def test_predict_never_writes_its_table_over_a_shot(tmp_path):
    shot = tmp_path / "shot.csv"
    np.savetxt(shot, np.load(SAMPLES / "vortex.npy"), delimiter=",")
    before = shot.read_bytes()
    for inputs in shot, tmp_path, SAMPLES / "vortex.npy":
        with pytest.raises(InvalidInputError, match="--csv"):
            run("predict", inputs, "--csv", shot)
    assert shot.read_bytes() == before


@pytest.mark.parametrize("name", ["shots.npz", "shots"])
def test_simulate_writes_a_data_set_that_says_it_is_simulated(tmp_path, name):
    run("simulate", tmp_path / name, "--classes", "partial=3,vortex=2")
    data = open_data(tmp_path / name)
    assert data.simulated
    assert sorted(sample.label for sample in data.samples) == ["partial"] * 3 + ["vortex"] * 2


@pytest.mark.parametrize(
    "command",
    [
        "simulate shots/real.npz --count 1",
        "simulate shots --scan --count 1",
        "tabularize shots --jobs 1 --out shots/real.npz",
        "explain shots/one.npy --html shots/real.npz",
    ],
)
def test_no_command_writes_over_or_among_a_labs_shots(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "shots").mkdir()
    np.save(folder / "one.npy", image := np.load(SAMPLES / "vortex.npy"))
    np.savez(folder / "real.npz", images=[image])
    before = {file: file.read_bytes() for file in folder.iterdir()}
    with pytest.raises(InvalidInputError, match="new"):
        run(*command.split())
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


def test_a_command_writes_over_its_own_output(tmp_path):
    for count in 1, 2:
        run("simulate", tmp_path / "a.npz", "--count", count)
        run("tabularize", tmp_path / "a.npz", "--jobs", 1, "--out", tmp_path / "a.csv")
    assert "a.npz[1]" in (tmp_path / "a.csv").read_text()


def test_the_seed_decides_what_is_simulated(tmp_path):
    for name, seed in ("a", 1), ("b", 1), ("c", 2):
        run("simulate", tmp_path / f"{name}.npz", "--count", 4, "--seed", seed)
    a, b, c = ((tmp_path / f"{name}.npz").read_bytes() for name in "abc")
    assert a == b != c


def test_help_waits_for_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "gaborscope_cli", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "predict" in result.stdout
    assert "numpy" not in result.stderr
