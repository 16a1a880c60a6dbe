"""Watch a folder that is full of shots, with and without kills, and count what is logged.

python benchmarks/watching.py [FILES]

Linux only. The shots are the sample crop, each with noise of its own.
"""

import random
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import apsw
import numpy as np
import psutil
from harness.killing import ready_workers
from harness.live_server import serving
from harness.log_client import CROP, Caller

from gaborscope.samples import SAMPLES
from gaborscope_service.log.database import log_path

DEPTH = np.load(SAMPLES / "longitudinal.npy")
NOISE = np.random.default_rng(0)
IDLE_SECONDS, KILLS = 20, 10
OLD_SHOTS = "FROM shots WHERE shot != '' AND shot > 'old'"


def save(path: Path) -> str:
    np.save(path, (DEPTH + NOISE.normal(0, 0.01, DEPTH.shape)).astype("float16"))
    return path.name


def query(home: Path, statement: str):
    with closing(apsw.Connection(str(log_path(home)))) as database:
        database.set_busy_timeout(10_000)
        return database.execute(statement).get


def logged(home: Path) -> list[str]:
    return query(home, f"SELECT shot {OLD_SHOTS} ORDER BY id")


def count(home: Path) -> int:
    return query(home, f"SELECT count(*) {OLD_SHOTS}")


def seconds_to_show(caller: Caller, path: Path, requests: list[float]) -> float:
    """Save a shot and wait until /shots has it. Meanwhile, time /predict."""
    name, start = save(path), time.perf_counter()
    while not caller.call("GET", f"/shots?shot={name}")["shots"]:
        requests.append(caller.milliseconds("POST", "/predict", CROP))
        time.sleep(0.02)
    return time.perf_counter() - start


def report(when: str, delays: list[float], requests: list[float]) -> None:
    print(
        f"{when}: {len(delays)} new shots showed after {np.median(delays):.2f} s, at most "
        f"{max(delays):.2f}. /predict took {np.median(requests):.1f} ms, and "
        f"{np.percentile(requests, 99):.1f} at the 99th percentile."
    )


def catch_up(folder: Path, home: Path, names: list[str]) -> None:
    with serving("--watch", str(folder), GABORSCOPE_HOME=str(home)) as server:
        caller, start = Caller(server.port), time.perf_counter()
        delays, requests = [], []
        while count(home) < len(names):
            delays.append(seconds_to_show(caller, folder / f"new_{len(delays)}.npy", requests))
        print(f"{len(names):,} files were logged in {time.perf_counter() - start:.0f} s.")
        assert logged(home) == names, "they are not there once each and in order"
        report("Meanwhile", delays, requests)

        process = psutil.Process(server.process.pid)
        process.cpu_percent()
        time.sleep(IDLE_SECONDS)
        print(f"Idle, the service took {process.cpu_percent():.1f}% of a core.")
        requests = []
        delays = [seconds_to_show(caller, folder / f"later_{n}.npy", requests) for n in range(10)]
        report("Afterwards", delays, requests)


def with_kills(folder: Path, home: Path, names: list[str]) -> None:
    chance = random.Random(0)
    with serving("--watch", str(folder), "--workers", "2", GABORSCOPE_HOME=str(home)) as server:
        for share in sorted(chance.uniform(0, 0.9) for _ in range(KILLS)):
            workers, least = ready_workers(server, home, 2), count(home) + 1
            while count(home) < min(max(share * len(names), least), len(names)):
                time.sleep(0.05)
            victims = [psutil.Process(worker) for worker in workers]
            for victim in victims:
                victim.kill()
            psutil.wait_procs(victims)
        at_last_kill = count(home)
        while count(home) < len(names):
            time.sleep(0.5)
        time.sleep(2)
    assert logged(home) == names, "they are not there once each and in order"
    print(
        f"Two workers were killed {KILLS} times, last at shot {at_last_kill:,}. "
        "Each file was logged once, in order."
    )


def main(files: int = 10_000) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "shots")
        folder.mkdir()
        names = [save(folder / f"old_{number}.npy") for number in range(files)]
        catch_up(folder, Path(scratch, "home"), names)
        with_kills(folder, Path(scratch, "killed"), names)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
