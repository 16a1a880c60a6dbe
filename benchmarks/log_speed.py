"""Time listing and logging on a short log and a long one, turn by turn.

python benchmarks/log_speed.py [ROWS]

The rows that fill the logs have no images: a million of those would take 45 GB. Their first
shot was logged with the clock a year ahead.
"""

import os
import random
import sys
import tempfile
from pathlib import Path
from statistics import median

from harness.live_server import serving
from harness.log_client import CROP, Caller
from harness.long_log import fill

LISTINGS = (
    "/shots?limit=10",
    "/shots?limit=10&before=1731536010000500",
    "/shots?limit=10&until=2023-11-15T00:00:00",
    "/shots?limit=10&order=least_certain",
    "/shots?limit=10&status=clipped",
    "/shots?limit=10&label=vortex",
    "/shots?limit=10&corrected=true",
    "/shots?model=paper",
    "/shots?shot=run500",
    "/drift",
    "/trend",
)


def main(rows: int = 1_000_000) -> None:
    with tempfile.TemporaryDirectory() as short, tempfile.TemporaryDirectory() as long:
        fill(Path(short), 1000, clock_was_ahead=True)
        fill(Path(long), rows, clock_was_ahead=True)
        os.sync()  # or the disk would still be busy with those
        with (
            serving(GABORSCOPE_HOME=short) as first,
            serving(GABORSCOPE_HOME=long) as second,
        ):
            callers = Caller(first.port), Caller(second.port)
            print(f"{'median ms':<45}{1000:>10,}{rows:>10,} rows")
            for path in LISTINGS:
                times = [[c.milliseconds("GET", path) for c in callers] for _ in range(40)]
                _print(path, *map(median, zip(*times, strict=True)))
            _time_logging(callers)


def _time_logging(callers: tuple[Caller, ...]) -> None:
    paths = "/predict", "/predict?log=false"
    # The write-ahead file grows during the first thousand shots, and is reused after that.
    for caller in callers * 1000:
        caller.predict()
    times = {(caller, path): [] for caller in callers for path in paths}
    # Turns are long and shuffled, because whichever follows a change of server starts cold.
    turns = [*times] * 25
    random.Random(0).shuffle(turns)
    for caller, path in turns:
        times[caller, path] += [caller.milliseconds("POST", path, CROP) for _ in range(100)]
    short, short_bare, long, long_bare = map(median, times.values())
    _print(paths[0], short, long)
    _print(paths[1], short_bare, long_bare)
    print(f"{'logging adds':<45}{short / short_bare - 1:10.0%}{long / long_bare - 1:10.0%}")


def _print(name: str, short: float, long: float) -> None:
    print(f"{name:<45}{short:10.2f}{long:10.2f}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
