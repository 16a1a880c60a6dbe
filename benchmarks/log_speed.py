"""Time listing and logging on a short log and a long one, turn by turn.

python benchmarks/log_speed.py [ROWS]

The rows that fill the logs have no images: a million of those would take 45 GB. Their first
shot was logged with the clock a year ahead.
"""

import os
import random
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import median

from live_server import serving
from log_client import CROP, Caller

from gaborscope import load_model
from gaborscope_service.log.database import connect, log_path

# A shot every ten seconds. One in a hundred is clipped, and one in twenty is corrected.
# If the clock was a year ahead for the first, each later id is just the next number.
_FILL = """
WITH RECURSIVE numbers(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM numbers WHERE n < :rows)
INSERT INTO shots (
    id, time, shot, model, version, status, label, certainty, correction, reply, features, image
) SELECT
    iif(:ahead, 1731536010000000 + n - 1, 1700000000000000 + n * 10000000),
    1700000000 + n * 10 + iif(:ahead AND n = 1, 31536000, 0), 'run' || n, 'solitons', 1,
    iif(n % 100 = 1, 'clipped', 'ok'), iif(n % 100 = 1, '', iif(n % 30, 'longitudinal', 'vortex')),
    (n * 7919 % 1000) / 1000.0, iif(n % 20, '', 'partial'), :reply, :features, x''
FROM numbers
"""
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


def fill(home: Path, rows: int, clock_was_ahead: bool = False) -> None:
    model = load_model()
    reply = model.predict(CROP).model_dump_json().encode()
    with closing(connect(log_path(home))) as database:
        features = model.artifact.percentiles[50].tobytes()
        values = {"rows": rows, "ahead": clock_was_ahead, "reply": reply, "features": features}
        database.execute(_FILL, values)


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
