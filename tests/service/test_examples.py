import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest

from gaborscope.samples import SAMPLES
from gaborscope_training.simulation.scene import Scene

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(server, *command):
    if shutil.which(command[0]) is None:
        pytest.skip(f"{command[0]} is not installed")
    # Nothing listens on this proxy's port, so an example that goes through it fails.
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        proxies = {"http_proxy": address, "no_proxy": "", "NO_PROXY": ""}
        environment = os.environ | proxies | {"GABORSCOPE_URL": server}
        return subprocess.check_output(command, env=environment, cwd=EXAMPLES, text=True)


def test_the_curl_and_python_examples(server, frames, tmp_path):
    files = [tmp_path / f"{index}.npy" for index in range(3)]
    for file, frame in zip(files, frames, strict=True):
        np.save(file, frame)
    assert run(server, sys.executable, "predict.py", SAMPLES / "vortex.npy").startswith("vortex (")
    assert json.loads(run(server, "sh", "predict.sh", SAMPLES / "canted.npy"))["label"] == "canted"
    assert json.loads(run(server, "sh", "predict.sh", *files))["label"] == "longitudinal"


def test_the_matlab_example_under_octave(server, frames, tmp_path):
    frames.tofile(tmp_path / "frames")
    (tmp_path / "libcurl.so.4").write_text("As unfit for the system's curl as MATLAB's own.")
    script = (
        f"setenv('LD_LIBRARY_PATH', '{tmp_path}');"
        f"values = fread(fopen('{tmp_path / 'frames'}'), Inf, 'uint16');"
        "frames = permute(reshape(values, 260, 240, 3), [2 1 3]);"
        f"answer = gaborscope_predict(frames, '{server}/predict');"
        "printf('%s %d', answer.label, answer.shape(1))"
    )
    assert run(server, "octave-cli", "--no-history", "--eval", script) == "longitudinal 240"


# What the routine uses of lyse, which keeps results as attributes and arrays as data sets.
LYSE = """
import runpy, sys, types, h5py
results = h5py.File(sys.argv[2], "w")
saving = {"save_result": results.attrs.__setitem__, "save_result_array": results.__setitem__}
run = types.SimpleNamespace(**saving)
sys.modules["lyse"] = types.SimpleNamespace(path=sys.argv[1], Run=lambda path: run)
runpy.run_path("lyse_routine.py")
results.close()
"""


def test_the_lyse_routine_keeps_every_excitation_and_uses_the_apparatus(server, home, tmp_path):
    (home / "apparatus").mkdir(exist_ok=True)
    (home / "apparatus" / "default.toml").write_text("pixel_um = 2")
    for count in 0, 2:
        with h5py.File(tmp_path / "shot.h5", "w") as file:
            file["images/side/depth"] = Scene.draw(["longitudinal"] * count, 0).crop()
        run(server, sys.executable, "-c", LYSE, tmp_path / "shot.h5", tmp_path / f"{count}.h5")
    with h5py.File(tmp_path / "0.h5") as empty, h5py.File(tmp_path / "2.h5") as pair:
        assert np.isnan(empty.attrs["position"])
        assert len(pair["positions"]) == len(pair["labels"]) == 2
        assert pair.attrs["position_um"] / 2 in pair["positions"][:]
