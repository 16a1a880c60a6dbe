"""Kill the service under load, again and again, and look for what it had acknowledged.

python benchmarks/log_kills.py [KILLS]
"""

import random
import sqlite3
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from http.client import HTTPException
from pathlib import Path

from live_server import serving
from log_client import Caller

from gaborscope_service.log.database import log_path

CALLERS = 3


@dataclass
class Shots:
    ids: set[str] = field(default_factory=set)
    labelled: set[str] = field(default_factory=set)


def acknowledged_between_kills(home: Path, kills: int) -> Shots:
    acknowledged, moments = Shots(), random.Random(0)
    for _ in range(kills):
        with serving(GABORSCOPE_HOME=str(home)) as server, ThreadPoolExecutor(CALLERS) as pool:
            callers = [pool.submit(_load, server.port, acknowledged) for _ in range(CALLERS)]
            time.sleep(moments.uniform(0.3, 1.0))
            server.process.kill()
        for caller in callers:
            caller.result()
    return acknowledged


def _load(port: int, acknowledged: Shots) -> None:
    with closing(Caller(port)) as caller, suppress(OSError, HTTPException):
        while True:
            for _ in range(10):
                shot_id = caller.predict()["id"]
                acknowledged.ids.add(shot_id)
            caller.label(shot_id, "vortex")
            acknowledged.labelled.add(shot_id)


def found_in_log(home: Path) -> Shots:
    with closing(sqlite3.connect(log_path(home))) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        rows = database.execute("SELECT CAST(id AS TEXT), correction FROM shots").fetchall()
    return Shots({shot_id for shot_id, _ in rows}, {shot_id for shot_id, label in rows if label})


def main(kills: int = 50) -> None:
    with tempfile.TemporaryDirectory() as home:
        acknowledged = acknowledged_between_kills(Path(home), kills)
        found = found_in_log(Path(home))
    lost_shots, lost_labels = acknowledged.ids - found.ids, acknowledged.labelled - found.labelled
    print(
        f"{kills} kills: lost {len(lost_shots)} of {len(acknowledged.ids):,} shots "
        f"and {len(lost_labels)} of {len(acknowledged.labelled):,} labels."
    )
    sys.exit(bool(lost_shots or lost_labels))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
