import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from gaborscope.samples import SAMPLES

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
