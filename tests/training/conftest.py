import csv
import io
import zipfile

import numpy as np
import pytest
from typer.testing import CliRunner

from gaborscope.features.recipe import RECIPES
from gaborscope_cli.main import app
from gaborscope_training import fitting
from gaborscope_training.datasets.samples import DataSet
from gaborscope_training.simulation.labelled import simulate
from gaborscope_training.table import labelled_table


@pytest.fixture(scope="module", autouse=True)
def quick_boosting():
    """On so few shots boosting never stops early, and these tests are about what surrounds it."""
    quick = fitting.BOOSTING | {"max_rounds": 60, "outer_bags": 2, "interactions": 2}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fitting, "BOOSTING", quick)
        yield


@pytest.fixture(scope="session")
def shots():
    """Images and labels of 72 simulated crops, each of which gives one excitation."""
    drawn = simulate({"longitudinal": 40, "partial": 30, "vortex": 20}, seed=3)
    data = DataSet.of("shots", ((image, label) for image, label, _ in drawn))
    table = labelled_table(data, RECIPES["solitons"], teaches=False)
    sizes = {"longitudinal": 32, "partial": 24, "vortex": 16}
    found = np.where(table.is_measured, table.labels, "")
    rows = np.concatenate([np.flatnonzero(found == c)[:n] for c, n in sizes.items()])
    return np.array([table.samples[row].load() for row in rows]), table.labels[rows]


@pytest.fixture
def save_npz(tmp_path, shots):
    def save(name="shots.npz", **arrays):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        np.savez(path, **{"images": shots[0], "labels": shots[1]} | arrays)
        return path

    return save


@pytest.fixture
def no_report(monkeypatch):
    """Drawing the report takes longer than training on these few shots."""
    monkeypatch.setattr("gaborscope_training.report.render_report", lambda *_: "report")


@pytest.fixture
def gaborscope():
    """Run a command in this process and on one core. Its errors are raised."""

    def run(*arguments):
        words = [*map(str, arguments), *([] if "--scheduler" in arguments else ["--jobs", "1"])]
        return CliRunner().invoke(app, words, catch_exceptions=False)

    return run


@pytest.fixture
def nist_zips(tmp_path, shots):
    """A folder with two zips in NIST's layout. Two more rows hold no single excitation."""
    folder = tmp_path / "nist"
    folder.mkdir()
    codes = {"longitudinal": "[0]", "partial": "[2]", "vortex": "[3]"}
    rows = [["", "file_name", "label_v3", "excitation_PIE"]]
    with zipfile.ZipFile(folder / "data_files.zip", "w") as archive:
        for index, (image, label) in enumerate(zip(*shots, strict=True)):
            name = f"data_files/class-1/shot_{index}.npy"
            record = {
                "cloud_data": np.zeros((2, 2)),
                "masked_data": image.astype(float),
                "fitted_parameters": {"amp": np.float64(2)},
                "hold_time": 3,
            }
            with archive.open(name, "w") as member:
                np.save(member, record)
            rows.append([f"/data/{name}", f"/data/{name}", 1, codes[label]])
    rows += [["", "/data/data_files/class-0/a.npy", 0, ""], ["", "b.npy", 2, "[0, 5]"]]
    roster = io.StringIO()
    csv.writer(roster).writerows(rows)
    with zipfile.ZipFile(folder / "data_info.zip", "w") as archive:
        archive.writestr("__MACOSX/data_info/._data_roster.csv", b"\0\5")
        archive.writestr("data_info/data_roster.csv", roster.getvalue())
    return folder
