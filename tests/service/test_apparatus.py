import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from gaborscope import GaborscopeError, load_model
from gaborscope.apparatus import Apparatus
from gaborscope.apparatus_files import ApparatusFolder
from gaborscope.model.card import ApparatusValues
from gaborscope.model.store import Store
from gaborscope_service.backup import back_up
from gaborscope_training.datasets.opening import open_data

LAB = """angle = 43
pixel_um = 0.93
species = "87rb"
region = [10, 5, 255, 235]
frames = ["light", "atoms", "dark"]
model = "paper"
"""


@pytest.fixture
def describe(home):
    def write(text, name="default"):
        (home / "apparatus").mkdir(parents=True, exist_ok=True)
        (home / "apparatus" / f"{name}.toml").write_bytes(text.encode())
        return home / "apparatus" / f"{name}.toml"

    return write


@pytest.fixture
def stack(frames):
    return frames[[1, 0, 2]]


def test_one_default_gives_one_reply_by_every_way(describe, client, npy, stack, tmp_path):
    describe("\ufeff" + LAB.replace("\n", "\r\n"))
    np.save(file := tmp_path / "shot.npy", stack)
    served = client.post("/predict?log=false", content=npy(stack)).json()
    command = [sys.executable, "-m", "gaborscope_cli", "predict", "--json", file]
    printed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert served == printed | {"shot": ""} == load_model().predict(stack).model_dump(mode="json")
    assert (served["apparatus"], served["model"], served["angle"]) == ("default", "paper", 43)
    (found,) = served["excitations"]
    assert found["position_um"] == pytest.approx(0.93 * found["position"])
    assert served["cloud"]["atoms"] > 0 < found["position_error"]


def test_a_query_overrides_the_file_and_the_log_keeps_the_values(describe, client, npy, stack):
    describe(LAB, "lab")
    first = client.post("/predict?apparatus=lab&angle=44&model=solitons", content=npy(stack)).json()
    describe(LAB.replace("0.93", "1.86"), "lab")
    second = client.post("/predict?apparatus=lab&angle=44", content=npy(stack)).json()
    assert second["cloud"]["atoms"] == pytest.approx(4 * first["cloud"]["atoms"])
    used = client.get(f"/shots/{first['id']}").json()["apparatus_values"]
    assert (first["model"], used["name"], used["species"]) == ("solitons", "lab", "Rb87")
    assert (used["angle"], used["pixel_um"]) == (44, [0.93, 0.93])


def test_a_query_names_no_path(describe, client, npy, crop, home):
    file = describe("angle = 0", "lab")
    (home / "outside.toml").write_text("angle = 0")
    for name in "../outside", str(file), "lab.toml":
        reply = client.post("/predict", params={"apparatus": name}, content=npy(crop))
        assert (reply.status_code, str(home) in reply.json()["message"].replace(name[:80], "")) == (
            404,
            False,
        )
    assert load_model().predict(crop, apparatus=file).apparatus == "lab"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("angle = 1\n\npixel_size = 2", "line 3.*`pixel_size`.*`pixel_um`"),
        ("# lab\r\npixel_um = 0,93\r\n", "line 2.*pixel_um.*decimal point"),
        ('pixel_um = "1,5"', "line 1.*`pixel_um`.*decimal point"),
        ("angle = 1\nspecies = Rb87", "line 2.*species.*quotes"),
        ('angle = 1\nspecies = "Rb"', "line 2.*`species`.*Rb87"),
        ("[trap]\natoms = 2e5\nangle = 3", "line 3.*`angle` belongs above"),
        ("angle = 1\n[trap]\natoms = -2", "line 3.*`trap.atoms`"),
        ("angle = true", "line 1.*`angle`"),
        ('name = "x"', "line 1.*`name` is unknown"),
    ],
)
def test_a_mistake_is_named_with_its_line(describe, home, text, words):
    describe(text)
    with pytest.raises(GaborscopeError, match=f"default.toml, {words}"):
        ApparatusFolder(home).named(None)


def test_the_default_is_kept_from_processed_images(describe, client, npy, frames, home, tmp_path):
    describe('angle = 43\nstacked = "rows"\nregion = [0, 0, 259, 239]\npixel_um = [1, 1.05]')
    first = client.post("/predict", content=npy(np.vstack(frames))).json()
    image = client.get(f"/shots/{first['id']}/image").content
    again = client.post("/explain?angle=0&log=false", content=image).json()
    assert (again["apparatus"], again["status"], again["label"]) == ("", "ok", first["label"])

    np.savez(tmp_path / "set.npz", images=frames, simulated=True)
    default = ApparatusFolder(home).named(None).under(Apparatus(saturation_counts=900))
    shot = open_data(tmp_path / "set.npz", default).samples[0].shot()
    assert (shot.angle, len(shot.frames), shot.apparatus.saturation_counts) == (None, 1, 900)


def test_a_broken_file_shows_in_health_and_is_backed_up(describe, client, home, tmp_path):
    describe("angel = 4", "lab")
    assert "`angle`" in client.get("/health").json()["warnings"][0]
    back_up(home, tmp_path / "copy")
    assert (tmp_path / "copy/apparatus/lab.toml").read_text() == "angel = 4"


def test_a_model_serves_at_its_trainings_angle(describe, client, npy, frames, home):
    bundled = load_model().artifact
    card = bundled.card.model_copy(update={"apparatus": ApparatusValues.used(Apparatus(angle=41))})
    model = Store(home).add("lab", replace(bundled, card=card), {})
    assert client.post("/predict?model=lab", content=npy(frames)).json()["angle"] == 41
    assert (model.predict(frames).angle, model.predict(frames, 42).angle) == (41, 42)
    describe("angle = 43")
    assert model.predict(frames).angle == 43


def test_training_reads_a_series_of_frames_as_the_apparatus_says(stack, frames, tmp_path):
    (tmp_path / "data/a").mkdir(parents=True)
    for number, frame in enumerate(stack, 9):
        np.save(tmp_path / f"data/a/img_{number}.npy", frame)
    data = open_data(tmp_path / "data", Apparatus(frames="light,atoms,dark", angle=25))
    (sample,) = data.samples
    assert np.array_equal(sample.shot().frames, frames)
    assert (sample.label, sample.shot().angle, data.apparatus.angle) == ("a", 25, 25)
