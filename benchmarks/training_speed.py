"""Time `gaborscope train` against SolDet's fits on the same simulated images, and at ten times.

Run `python benchmarks/training_speed.py`. It needs Linux, SolDet, psutil and 3 GB of disk.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from peer import classify_crop

from gaborscope_training.simulation.labelled import PAPER_SIZES, simulate
from gaborscope_training.simulation.saving import save_npz

COUNT = sum(PAPER_SIZES.values())
PEER_IMAGES = 300


def train(data: Path) -> tuple[float, float, np.ndarray]:
    """Return the wall and CPU seconds of the command with its workers, and their peak memory.

    The proportional set size counts a library that they share once, and the resident one in each.
    """
    command = [sys.executable, "-m", "gaborscope_cli", "train", data, "--name", data.stem]
    home = os.environ | {"GABORSCOPE_HOME": str(data.parent)}
    start, peak, cpu = time.perf_counter(), np.zeros(2), {}
    training = psutil.Popen(command, env=home, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while training.poll() is None:
        with suppress(psutil.Error):
            family = [training, *training.children(recursive=True)]
            cpu |= {process.pid: sum(process.cpu_times()[:2]) for process in family}
            memory = [process.memory_full_info() for process in family]
            peak = np.maximum(peak, np.sum([(one.pss, one.rss) for one in memory], axis=0))
        time.sleep(0.25)
    if training.returncode:
        sys.exit(f"`gaborscope train {data}` failed.")
    return time.perf_counter() - start, sum(cpu.values()), peak / 1e6


def soldet_seconds() -> float:
    """Return the CPU time that SolDet's fits take for COUNT images, from the first few hundred."""
    shots = [shot for shot, _ in zip(simulate(PAPER_SIZES), range(PEER_IMAGES), strict=False)]
    crops = [(image * scene.mask(), scene.x + scene.dips[0].position) for image, _, scene in shots]
    classify_crop(*crops[0])
    start = time.process_time()
    for crop in crops:
        classify_crop(*crop)
    return (time.process_time() - start) * COUNT / PEER_IMAGES


def main() -> None:
    print(f"SolDet's fits alone, {COUNT:,} images: {soldet_seconds():.0f} CPU s", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for times in (1, 10):
            data = Path(folder, f"times{times}.npz")
            sizes = {name: size * times for name, size in PAPER_SIZES.items()}
            save_npz(data, ((image, label) for image, label, _ in simulate(sizes)), COUNT * times)
            wall, cpu, (proportional, resident) = train(data)
            print(
                f"train, {COUNT * times:,} images: {wall:.0f} s, {cpu:.0f} CPU s, "
                f"{proportional:.0f} MB proportional, {resident:.0f} MB resident",
                flush=True,
            )


if __name__ == "__main__":
    main()
