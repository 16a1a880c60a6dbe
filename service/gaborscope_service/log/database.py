"""Connecting to the log, and wording its faults."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import apsw

from gaborscope.errors import GaborscopeError
from gaborscope_service.log.files import LogConnection, open_files
from gaborscope_service.log.schema import FORMAT, format_of, migrate

FAULTS = (apsw.Error, OSError)
PATIENCE_SECONDS = 2.0
# Before this release, a checkpoint beside another connection's write could corrupt the file.
_OLDEST_SQLITE = (3, 51, 3)

_SETTINGS = """
PRAGMA page_size = 8192;
-- On macOS, a plain fsync leaves the data in the drive's own cache.
PRAGMA fullfsync = ON;
-- A back-up has lost this mode.
PRAGMA journal_mode = WAL;
-- A commit has reached the operating system when it returns, so it outlives this process.
-- Waiting for the disk itself is left to the housekeeper's checkpoints.
PRAGMA synchronous = NORMAL;
PRAGMA wal_autocheckpoint = 0;
PRAGMA journal_size_limit = 67108864;
-- Debian's SQLite would otherwise overwrite every dropped image with zeros.
PRAGMA secure_delete = OFF;
"""


class LogUnavailableError(GaborscopeError):
    code = "log_unavailable"


def log_path(home: Path) -> Path:
    return home / "shots.sqlite"


def connect(path: Path, patience: float = PATIENCE_SECONDS) -> LogConnection:
    """Open the log, creating or migrating it if need be.

    `patience` is how many seconds a statement waits for another writer.
    """
    check_sqlite()
    return open_files(path, patience, _prepare)


@contextmanager
def opened(path: Path) -> Iterator[apsw.Connection]:
    """Open the log for one job, and report its faults as an error of ours."""
    try:
        with closing(connect(path)) as database:
            yield database
    except FAULTS as error:
        raise LogUnavailableError(f"The shot log cannot be used: {explain(error)}") from error


def check_sqlite() -> None:
    """apsw's wheels carry their own SQLite, but a distribution's apsw uses the system's."""
    found = apsw.sqlite_lib_version()
    if tuple(map(int, found.split("."))) < _OLDEST_SQLITE:
        raise apsw.Error(f"SQLite {found} could corrupt it, so install apsw with pip")


def touch(database: apsw.Connection) -> None:
    """Write one page, and change nothing."""
    database.execute(f"PRAGMA user_version = {FORMAT}")


def explain(fault: Exception) -> str:
    """Word a fault without the path, which a caller of /health has no need to learn."""
    reason = fault.strerror if isinstance(fault, OSError) else fault
    return f"{reason}. Check that GABORSCOPE_HOME can be written to and that its disk has room."


def _prepare(database: apsw.Connection) -> None:
    format_of(database)  # a later release's log must be refused before any setting changes it
    database.execute(_SETTINGS).fetchall()
    migrate(database)
