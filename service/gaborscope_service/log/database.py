"""The log's file and its format."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from gaborscope.errors import GaborscopeError

FORMAT = 1
FAULTS = (sqlite3.Error, OSError)
PATIENCE_SECONDS = 2.0

# The id is the microsecond of arrival, so it is never used twice, even after a restore.
# Each index that a shot enters costs it a page, so most leave the usual shot out.
# The image comes last, so that reading any other column leaves its pages on the disk.
_SCHEMA = f"""
PRAGMA page_size = 8192;
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS shots (
    id INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    shot TEXT NOT NULL,
    model TEXT NOT NULL,
    version INTEGER NOT NULL,
    status TEXT NOT NULL,
    label TEXT NOT NULL,
    certainty REAL NOT NULL,
    correction TEXT NOT NULL DEFAULT '',
    reply BLOB NOT NULL,
    features BLOB NOT NULL,
    image BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS by_model ON shots (model);
CREATE INDEX IF NOT EXISTS by_status ON shots (status) WHERE status != 'ok';
CREATE INDEX IF NOT EXISTS by_label ON shots (label);
CREATE INDEX IF NOT EXISTS by_shot ON shots (shot) WHERE shot != '';
CREATE INDEX IF NOT EXISTS by_corrected ON shots (id) WHERE correction != '';
CREATE INDEX IF NOT EXISTS by_certainty ON shots (certainty) WHERE label != '' AND correction = '';
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class LogUnavailableError(GaborscopeError):
    code = "log_unavailable"


def log_path(home: Path) -> Path:
    return home / "shots.sqlite"


def connect(path: Path, patience: float = PATIENCE_SECONDS) -> sqlite3.Connection:
    """Open the log, creating it if need be. Each statement commits by itself.

    `patience` is how many seconds a statement waits for another writer.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(
        path, timeout=patience, isolation_level=None, check_same_thread=False
    )
    try:
        _prepare(database)
    except sqlite3.Error:
        database.close()
        raise
    return database


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    """Open the log for one job, and report its faults as an error of ours."""
    try:
        with closing(connect(path)) as database:
            yield database
    except FAULTS as error:
        raise LogUnavailableError(f"The shot log cannot be used: {explain(error)}") from error


def touch(database: sqlite3.Connection) -> None:
    """Write one page, and change nothing."""
    database.execute(f"PRAGMA user_version = {FORMAT}")


def explain(fault: Exception) -> str:
    """Word a fault without the path, which a caller of /health has no need to learn."""
    reason = fault.strerror if isinstance(fault, OSError) else fault
    return f"{reason}. Check that GABORSCOPE_HOME can be written to and that its disk has room."


def _prepare(database: sqlite3.Connection) -> None:
    (found,) = database.execute("PRAGMA user_version").fetchone()
    if found == 0:
        database.executescript(_SCHEMA)
    elif found != FORMAT:
        raise sqlite3.DatabaseError(f"it has format {found}, and this release reads {FORMAT}")
    # A copy made with VACUUM INTO has lost this mode.
    database.execute("PRAGMA journal_mode = WAL")
    # A commit has reached the operating system when it returns, so it outlives this process.
    # Waiting for the disk itself is left to the housekeeper's checkpoints.
    database.execute("PRAGMA synchronous = NORMAL")
    database.execute("PRAGMA wal_autocheckpoint = 0")
    database.execute("PRAGMA journal_size_limit = 67108864")
    # Debian's SQLite would otherwise overwrite every dropped image with zeros.
    database.execute("PRAGMA secure_delete = OFF")
