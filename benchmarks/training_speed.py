"""Time `gaborscope train` against SolDet's fits on the same simulated images, and at ten times.

Run `python benchmarks/training_speed.py`. It needs SolDet, psutil and 3 GB in the temporary folder.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from peer import classify_crop

from gaborscope_training.simulation.labelled import PAPER_SIZES, simulate
from gaborscope_training.simulation.saving import save_npz

COUNT = sum(PAPER_SIZES.values())
PEER_IMAGES = 300


def train(data: Path) -> tuple[float, float, float]:
    """Return the wall and CPU seconds and the peak megabytes of the command with its workers."""
    command = [sys.executable, "-m", "gaborscope_cli", "train", data, "--name", data.stem]
    home = os.environ | {"GABORSCOPE_HOME": str(data.parent)}
    start, peak, cpu = time.perf_counter(), 0, {}
    training = psutil.Popen(command, env=home, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while training.poll() is None:
        with suppress(psutil.Error):
            family = [training, *training.children(recursive=True)]
            cpu |= {process.pid: sum(process.cpu_times()[:2]) for process in family}
            peak = max(peak, sum(process.memory_info().rss for process in family))
        time.sleep(0.1)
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
            wall, cpu, megabytes = train(data)
            print(
                f"train, {COUNT * times:,} images: {wall:.0f} s, {cpu:.0f} CPU s, "
                f"{megabytes:.0f} MB in all processes",
                flush=True,
            )


if __name__ == "__main__":
    main()
