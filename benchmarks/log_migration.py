"""Time the migration of a full log from format 1, read from the disk itself. Linux only.

python benchmarks/log_migration.py [ROWS]
"""

import os
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import apsw

from gaborscope_service.log.database import connect, log_path
from gaborscope_service.log.schema import _FORMAT_1

# The sizes are those of a 132 x 164 crop's reply, features and image. One in a hundred has a label.
_FILL = """
WITH RECURSIVE numbers(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM numbers WHERE n < ?)
INSERT INTO shots SELECT
    n * 10000000, n * 10, '', 'solitons', 1, 'ok', 'longitudinal', 0.9, iif(n % 100, '', 'vortex'),
    zeroblob(600), zeroblob(200), zeroblob(43312)
FROM numbers
"""


def main(rows: int = 110_000) -> None:
    with tempfile.TemporaryDirectory() as home:
        path = log_path(Path(home))
        with closing(apsw.Connection(str(path))) as database:
            database.execute(f"PRAGMA page_size = 8192; {_FORMAT_1} PRAGMA user_version = 1")
            database.execute(_FILL, (rows,))
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        start = time.perf_counter()
        connect(path).close()
        seconds = time.perf_counter() - start
        print(f"{rows:,} shots, {path.stat().st_size / 1e9:.1f} GB: migrated in {seconds:.1f} s.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
