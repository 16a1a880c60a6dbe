import tomllib
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from gaborscope import GaborscopeError, load_model
from gaborscope.apparatus import Apparatus
from gaborscope.features.geometry import wrapped
from gaborscope_cli.main import app
from gaborscope_training.datasets.opening import open_data
from gaborscope_training.simulation.own_trap import OwnTrap
from gaborscope_training.simulation.scene import Scene

TRAP = {"frequencies_hz": [20, 95, 150], "atoms": 4e4, "flight_ms": 15}


def test_a_proposed_angle_near_90_keeps_the_sign_of_position(tmp_path):
    scenes = [Scene.draw(["longitudinal"], seed) for seed in range(4)]
    scenes = [replace(one, dips=(replace(one.dips[0], position=20.0),)) for one in scenes]
    for number, (scene, angle) in enumerate(zip(scenes, (85, 95, 86, 94), strict=True)):
        np.save(tmp_path / f"{number}.npy", scene.frames((400, 800), angle))
    files = sorted(map(str, tmp_path.glob("*.npy")))
    printed = CliRunner().invoke(app, ["apparatus", *files, "--pixel-um", "2", "--save", "default"])
    keys = tomllib.loads(printed.stdout)
    left, _, right, _ = keys["region"]
    assert abs(wrapped(keys["angle"] - 90)) < 4
    assert 100 < left < 280 < 440 < right < 620
    positions = [load_model().predict(file).excitations[0].position_um for file in files]
    assert abs(sum(positions)) == pytest.approx(4 * 40, rel=0.1)


@pytest.mark.parametrize("out", ["shots.npz", "shots"])
def test_simulated_shots_know_their_apparatus(tmp_path, out):
    trap = "\n".join(f"{key} = {value}" for key, value in TRAP.items())
    (file := tmp_path / "lab.toml").write_text(f'angle = 30\nspecies = "Rb87"\n[trap]\n{trap}')
    options = ["--physics", "--apparatus", str(file), "--count", "2", "--jobs", "1"]
    CliRunner().invoke(app, ["simulate", str(tmp_path / out), *options], catch_exceptions=False)
    data = open_data(tmp_path / out)
    assert [sample.apparatus.angle for sample in data.samples] == [30, 30]
    assert (data.apparatus.name, data.apparatus.trap.atoms) == ("lab", TRAP["atoms"])


def test_a_trap_that_is_slow_to_simulate_gets_fewer_shots():
    traps = (Apparatus.of(species="Rb87", trap=TRAP | {"atoms": n}) for n in (4e4, 5e6, 1e7))
    quick, slow, slowest = (OwnTrap.of(trap).usual_count for trap in traps)
    assert 4000 == quick > slow > slowest >= 1200


def test_a_trap_is_simulated_at_its_cameras_scale():
    own = OwnTrap.of(Apparatus.of(species="Rb87", trap=TRAP, pixel_um=1.2))
    shots = own.shots([0])
    radius = own.trap.released_radii[0] * own.trap.unit_um / 1.2
    assert shots[0].scene.radius_x == pytest.approx(radius, rel=0.07)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"frequencies_hz": [95, 9, 150]}, "cigar"),
        ({"atoms": 1e11}, "grid"),
        ({"atoms": 20}, "too few atoms"),
        ({"flight_ms": None}, "lacks `flight_ms`"),
    ],
)
def test_a_trap_that_cannot_be_simulated_is_refused(change, words):
    with pytest.raises(GaborscopeError, match=words):
        OwnTrap.of(Apparatus.of(species="Rb87", trap=TRAP | change))
