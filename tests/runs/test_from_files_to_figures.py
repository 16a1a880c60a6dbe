import base64
import csv
import io
import json
import shutil
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
from typer.testing import CliRunner

from gaborscope import load_model, read_image
from gaborscope.errors import InvalidInputError
from gaborscope.samples import SAMPLES
from gaborscope_cli.main import app
from gaborscope_training.simulation.runs import HoldScan

SCAN = HoldScan(frequency=2.6, values=16, repeats=4, lifetime=0.8, longest=1.0, failed=0.1)
CROP = (SAMPLES / "partial.npy").read_bytes()


def run(*arguments):
    return CliRunner().invoke(app, [str(word) for word in arguments], catch_exceptions=False).stdout


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return SCAN.save(tmp_path_factory.mktemp("run"), seed=3)


def test_the_command_and_the_service_give_the_same_figures(files, client):
    printed = json.loads(run("scan", files[0].parent, "--pixel-um", 2, "--json", "--jobs", 2))
    for file in reversed(files):
        reply = client.post("/predict?pixel_um=2", content=file.read_bytes()).json()
    assert client.get(f"/runs/{reply['run']}?against=hold_time").json() == printed
    assert printed["oscillation"]["frequency"] == pytest.approx(SCAN.frequency, rel=0.005)
    assert printed["oscillation"]["amplitude"] == pytest.approx(2 * SCAN.amplitude, rel=0.03)
    assert sum(point["failed"] for point in printed["points"]) > 0
    (listed,) = client.get("/runs").json()["runs"]
    assert (listed["run"], listed["shots"], listed["latest"]) == ("simulated_3", 64, reply["id"])


def test_a_scan_writes_a_table_and_figures_that_a_second_scan_passes_over(files, tmp_path):
    folder = shutil.copytree(files[0].parent, tmp_path / "run")
    outputs = "--csv", folder / "scan.csv", "--html", folder / "scan.html", "--unit", "s"
    printed = run("scan", folder, *outputs)
    assert " Hz" in printed
    assert run("scan", folder, "--unit", "s") == printed
    assert len(rows_of((folder / "scan.csv").read_text())) == SCAN.values
    saved = (folder / "scan.html").read_text().split('download="position.svg" href="')[1]
    drawing = ElementTree.fromstring(base64.b64decode(saved.split('"')[0].split(",")[1]))
    assert "hold_time (s)" in [*drawing.itertext()]
    with pytest.raises(InvalidInputError, match="--html"):
        run("scan", folder, "--html", folder / files[0].name)


def test_every_core_gives_the_table_that_one_does(files, tmp_path):
    for jobs in 1, 2:
        run("predict", *files, "--csv", tmp_path / f"{jobs}.csv", "--jobs", jobs)
    one, two = (rows_of((tmp_path / f"{jobs}.csv").read_text()) for jobs in (1, 2))
    assert one == two
    assert {row["run"] for row in one} == {"simulated_3"}
    assert len({row["hold_time"] for row in one}) == SCAN.values


def test_labscripts_globals_are_numbers_or_text_and_odd_ones_are_left_out(tmp_path):
    with h5py.File(tmp_path / "shot.h5", "w") as file:
        file["image"] = np.load(SAMPLES / "partial.npy")
        file.attrs.update(sequence_date="2027-01-02", sequence_index=7)
        file.create_group("globals").attrs.update(
            summed=0.1 + 0.2,
            single=np.float32(0.12),
            on=True,
            mode="µ wave",
            old=np.bytes_(b"bytes"),
            none=h5py.Reference(),
            ramp=[1, 2],
            undefined=np.nan,
            phase=1j,
        )
    answer = load_model().predict(tmp_path / "shot.h5")
    assert answer.run == "2027-01-02_0007"
    assert answer.variables == {
        "summed": 0.3,
        "single": 0.12,
        "on": 1,
        "mode": "µ wave",
        "old": "bytes",
    }
    assert type(read_image(tmp_path / "shot.h5")) is np.ndarray


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("file,Hold Time,run\na.npy,0.5,x\nb.npy,1.25,x\n", ["0.5", "1.25"]),
        ("Tuesday\nFile;hold_time;Run\n\na.npy;0,5;x\nb.npy;1,250;x\n", ["0.5", "1.25"]),
        ("file;hold_time;run\na.npy;0,5;x\nb.npy;1.250;x\nTotal;-;x\n", ["0.5", "1250"]),
        ('file,hold_time,run\na.npy,500,x\nb.npy,"1,250",x\n', ["500", "1,250"]),
    ],
)
def test_a_label_files_other_columns_are_variables(tmp_path, text, values):
    for name in "ab":
        (tmp_path / f"{name}.npy").write_bytes(CROP)
    (tmp_path / "shots.csv").write_text(text)
    result = json.loads(run("scan", tmp_path / "shots.csv", "--against", "hold_time", "--json"))
    assert ([point["text"] for point in result["points"]], result["runs"]) == (values, ["x"])
    assert ("thousands" in result["survival"]["message"]) == ("500" in values)
    run("tabularize", tmp_path / "shots.csv", "--out", tmp_path / "features.csv", "--jobs", 1)
    first, *_ = rows_of((tmp_path / "features.csv").read_text())
    assert [*first.values()][-2:] in (["x", "0.5"], ["x", "500.0"])


def test_the_query_names_a_run_and_variables_to_filter_on_and_to_export(client, files):
    for query in "run=a/b&var.t=0.10&var.status==1", "run=a/b&var.t=0,2", "var.t=1e-1", "":
        client.post(f"/predict?{query}", content=CROP)
    client.post("/predict?run=own&var.hold_time=9", content=files[0].read_bytes())

    def listed(query):
        return [(s["run"], s["variables"]) for s in client.get(f"/shots?{query}").json()["shots"]]

    first = "a/b", {"t": 0.1, "status": "=1"}
    assert listed("var.t=0.1") == [("", {"t": 0.1}), first]
    assert listed("run=a/b") == [("a/b", {"t": 0.2}), first]
    assert listed("run=a/b&var.t=.1&status=ok&order=least_certain") == [first]
    assert listed("run=own") == [("own", {"hold_time": 9, "flight_time": 0.015})]
    rows = rows_of(client.get("/shots?run=a/b&format=csv").text)
    assert [(row["t"], row["status"], row["var.status"]) for row in rows] == [
        ("0.2", "ok", ""),
        ("0.1", "ok", "'=1"),
    ]
    assert len(client.get("/runs/a/b?against=t").json()["points"]) == 2
    assert len(client.get("/runs/a/b?against=t&var.status==1").json()["points"]) == 1
    page = client.get("/runs?limit=1").json()
    assert client.get(f"/runs?before={page['next']}").json()["runs"][0]["run"] == "a/b"
    refused = "/runs/none", "/runs/a/b?against=u", "/shots?var.=1", "/trend?var.t=1"
    assert [client.get(path).status_code for path in refused] == [404, 422, 422, 422]


def test_a_correction_counts_in_the_run(client):
    ids = [client.post("/predict?run=r&var.t=1", content=CROP).json()["id"] for _ in range(3)]
    client.put(f"/shots/{ids[0]}/label", json={"label": "no_excitation"})
    client.put(f"/shots/{ids[1]}/label", json={"label": "vortex"})
    result = client.get("/runs/r?against=t").json()
    (point,) = result["points"]
    shares = dict(zip(result["classes"], point["shares"], strict=True))
    assert (point["survival"], point["located"]) == (pytest.approx(2 / 3), 2)
    assert (shares["vortex"], shares["partial"]) == (0.5, 0.5)


def test_a_run_leaves_the_list_with_its_last_shot(client):
    ids = [client.post(f"/predict?run={run}", content=CROP).json()["id"] for run in "aab"]
    for dropped, left in (ids[0], {"a": 1, "b": 1}), (ids[1], {"b": 1}):
        with client.app.state.service.log.opened() as database:
            database.execute("DELETE FROM shots WHERE id = ?", (dropped,))
        assert {one["run"]: one["shots"] for one in client.get("/runs").json()["runs"]} == left
