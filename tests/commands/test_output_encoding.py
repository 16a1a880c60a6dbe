import os
import shutil
import subprocess
import sys

from gaborscope.samples import SAMPLES


def test_redirected_output_holds_any_file_name(tmp_path):
    file = shutil.copy(SAMPLES / "vortex.npy", tmp_path / "Δ=3kHz.npy")
    as_on_windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    command = [sys.executable, "-m", "gaborscope_cli", "predict", file]
    assert "Δ=3kHz.npy" in subprocess.check_output(command, env=as_on_windows).decode()
