"""Killing the service's workers under load, and reading what their log kept. Linux only."""

import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from http.client import HTTPException
from pathlib import Path
from threading import Event

import apsw

from gaborscope_service.log.database import log_path
from harness.live_server import Server, serving
from harness.log_client import Caller

CALLERS = 4
# In the other kills, one worker writes on beside whatever the other left half done.
BOTH_EVERY = 5
# Each worker's housekeeper checkpoints at least once a second.
LOAD_SECONDS = (0.5, 2.5)


@dataclass
class Shots:
    ids: set[str] = field(default_factory=set)
    labelled: set[str] = field(default_factory=set)


def acknowledged_between_kills(home: Path, kills: int) -> Shots:
    acknowledged, chance = Shots(), random.Random(0)
    with serving("--workers", "2", GABORSCOPE_HOME=str(home)) as server:
        for left in reversed(range(kills)):
            # The parent replaces each worker that is killed.
            workers, killed = ready_workers(server, home, 2), Event()
            victims = workers if left % BOTH_EVERY == 0 else [chance.choice(workers)]
            with ThreadPoolExecutor(CALLERS) as pool:
                load = partial(_load, server.port, acknowledged, killed)
                callers = [pool.submit(load) for _ in range(CALLERS)]
                time.sleep(chance.uniform(*LOAD_SECONDS))
                for worker in victims:
                    os.kill(worker, signal.SIGKILL)
                killed.set()
            # A dying worker still has the log open, and must not pass for a ready one.
            while any(_has_open(str(pid), log_path(home)) for pid in victims):
                time.sleep(0.01)
            for caller in callers:
                caller.result()
    return acknowledged


def ready_workers(server: Server, home: Path, count: int) -> list[int]:
    """Wait until that many of the service's processes have the log open, and return their ids."""
    parent, deadline = server.process.pid, time.monotonic() + 120
    while time.monotonic() < deadline:
        children = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
        workers = [int(pid) for pid in children if _has_open(pid, log_path(home))]
        if len(workers) == count:
            return workers
        time.sleep(0.05)
    raise RuntimeError("The workers did not start.")


def _has_open(pid: str, path: Path) -> bool:
    with suppress(FileNotFoundError, ProcessLookupError):
        return path.resolve() in map(Path.readlink, Path(f"/proc/{pid}/fd").iterdir())
    return False


def _load(port: int, acknowledged: Shots, killed: Event) -> None:
    with suppress(OSError, HTTPException):
        while not killed.is_set():
            # A new connection each time, so that both workers get some.
            with closing(Caller(port)) as caller:
                for _ in range(10):
                    shot_id = caller.predict()["id"]
                    assert shot_id and shot_id not in acknowledged.ids
                    acknowledged.ids.add(shot_id)
                caller.label(shot_id, "vortex")
                acknowledged.labelled.add(shot_id)


def found_in_log(home: Path) -> Shots:
    with closing(apsw.Connection(str(log_path(home)))) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        rows = database.execute("SELECT CAST(id AS TEXT), correction FROM shots").fetchall()
    return Shots({shot_id for shot_id, _ in rows}, {shot_id for shot_id, label in rows if label})
