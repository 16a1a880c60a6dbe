"""Scans of simulated labscript shots: what they find, whether their errors hold, and their speed.

python benchmarks/runs.py [one] [coverage] [cores] [log]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np
import psutil
from harness.live_server import serving
from harness.log_client import Caller
from harness.long_log import fill

from gaborscope import load_model
from gaborscope.runs.outcomes import Outcomes
from gaborscope.runs.results import Scan
from gaborscope.runs.scanning import scan_of
from gaborscope_service.log.database import connect, log_path
from gaborscope_training.simulation.runs import HoldScan

SEED = 2027
RUNS = 100
COMMAND = sys.executable, "-m", "gaborscope_cli"
# Every shot that fills the long log belongs to some other run of 300.
_IN_RUNS = """
INSERT INTO conditions SELECT id, 'other' || (row_number() OVER () / 300), '{"hold_time": 0.5}'
FROM shots
"""


def one(folder: Path) -> None:
    """One run of 300 shots: by the command, by curl and through a watched folder."""
    truth = HoldScan()
    files = truth.save(folder / "run", SEED)
    scan = [*COMMAND, "scan", folder / "run", "--against", "hold_time", "--json"]
    start = time.perf_counter()
    printed = json.loads(subprocess.run(scan, capture_output=True, check=True).stdout)
    swing, decay = printed["oscillation"], printed["survival"]
    print(f"scan took {time.perf_counter() - start:.1f} s")
    print(f"frequency {swing['frequency']:.4f} ± {swing['frequency_error']:.4f}, {truth.frequency}")
    print(f"lifetime {decay['lifetime']:.3f} ± {decay['lifetime_error']:.3f}, {truth.lifetime}")
    with serving(GABORSCOPE_HOME=str(folder / "posted")) as server:
        for file in files:
            _curl(f"{server.url}/predict", "--data-binary", f"@{file}")
        print("the same by curl:", _curl(f"{server.url}/runs/simulated_{SEED}") == printed)
    home = str(folder / "watched")
    with serving("--watch", str(folder / "run"), GABORSCOPE_HOME=home) as server:
        while sum(run["shots"] for run in _curl(f"{server.url}/runs")["runs"]) < len(files):
            time.sleep(0.5)
        print("the same when watched:", _curl(f"{server.url}/runs/simulated_{SEED}") == printed)


def coverage(_: Path) -> None:
    """Runs of 120 shots, each with its own frequency and lifetime; then runs that stand still."""
    random = np.random.default_rng(SEED)
    misses, errors = {"frequency": [], "amplitude": [], "lifetime": []}, []
    for run in range(RUNS):
        truth = HoldScan(random.uniform(2, 9), random.uniform(0.5, 1.2), repeats=4)
        result = _scanned(truth, SEED + 1 + run)
        for name, found in misses.items():
            fit = result.survival if name == "lifetime" else result.oscillation
            miss = abs(getattr(fit, name) - getattr(truth, name))
            found.append(miss / getattr(fit, f"{name}_error") if fit.found else np.inf)
        errors.append(abs(result.oscillation.frequency / truth.frequency - 1))
    for name, found in misses.items():
        within = ", ".join(f"{np.mean(np.less(found, n)):.0%} within {n}" for n in (1, 2))
        print(f"{name}: found in {np.isfinite(found).sum()} of {RUNS}; {within} errors")
    print(f"the frequency's median miss is {median(errors):.3%}")
    still = HoldScan(amplitude=0, repeats=2)
    made_up = sum(
        _scanned(
            replace(still, scatter=random.uniform(0.5, 15)), SEED + 500 + run
        ).oscillation.found
        for run in range(RUNS)
    )
    print(f"with no oscillation, one was found in {made_up} of {RUNS}")


def cores(folder: Path) -> None:
    """3,000 raw shots on one core and on two, and the memory for a tenth of them."""
    files = HoldScan(shape=(488, 648)).save(folder / "300", SEED)
    (folder / "3000").mkdir()
    for copy in range(10):
        for file in files:
            (folder / "3000" / f"{copy}_{file.name}").hardlink_to(file)
    for command in ["scan"], ["predict", "--csv", str(folder / "table.csv")]:
        for data, count in ("300", 2), ("3000", 1), ("3000", 2):
            seconds, megabytes = _timed([*COMMAND, *command, str(folder / data)], count)
            print(f"{command[0]}, {data} shots, {count} cores: {seconds:.1f} s, {megabytes} MB")


def log(folder: Path) -> None:
    """The routes of runs, with a thousand shots in the log and with a million."""
    files = HoldScan().save(folder / "run", SEED)
    for rows in 700, 1_000_000:
        fill(home := folder / str(rows), rows)
        with closing(connect(log_path(home))) as database:
            database.execute(_IN_RUNS)
        with serving(GABORSCOPE_HOME=str(home)) as server:
            for file in files:
                _curl(f"{server.url}/predict", "--data-binary", f"@{file}")
            caller = Caller(server.port)
            for path in f"/runs/simulated_{SEED}", "/runs?limit=3", f"/shots?run=simulated_{SEED}":
                taken = median(caller.milliseconds("GET", path) for _ in range(15))
                print(f"{rows + len(files):,} shots, {path}: {taken:.1f} ms")


def _scanned(truth: HoldScan, seed: int) -> Scan:
    model, outcomes = load_model(), Outcomes()
    for hold_time, frames in truth.shots(seed):
        outcomes.add(model.predict(frames).model_copy(update={"variables": {"t": hold_time}}))
    return scan_of(outcomes, "t")


def _curl(*arguments: str) -> dict:
    command = ["curl", "-sS", "--fail", "--noproxy", "*", *arguments]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def _timed(command: list[str], cores: int) -> tuple[float, int]:
    """Return the seconds on so many cores, and the peak of all its processes' memory (PSS)."""
    allowed = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    start, peak, quiet = time.perf_counter(), 0, subprocess.DEVNULL
    with psutil.Popen(["taskset", "-c", allowed, *command], stdout=quiet, stderr=quiet) as process:
        while True:
            try:
                assert process.wait(2) == 0
                return time.perf_counter() - start, peak // 10**6
            except psutil.TimeoutExpired:
                peak = max(peak, _memory(process))


def _memory(process: psutil.Process) -> int:
    try:
        return sum(one.memory_full_info().pss for one in (process, *process.children(True)))
    except psutil.Error:
        return 0


if __name__ == "__main__":
    parts = {part.__name__: part for part in (one, coverage, cores, log)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["GABORSCOPE_HOME"] = scratch
            parts[name](Path(scratch))
