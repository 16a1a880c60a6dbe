"""Opening the log's three files, which somebody may remove, move or replace at any time.

SQLite finds the -wal and -shm files by name, and cannot tell whose they are. A database that
meets another's, or that has two at once, is corrupted. Every connection is opened here to rule
that out.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import apsw

LOCK_NAME = ".shots.lock"
SIDE_ENDINGS = ("-wal", "-shm")

# Another thread's opening takes under a millisecond, so even a caller in a hurry waits for it.
_LEAST_LOCK_SECONDS = 0.05
# A command such as `mv shots.sqlite*` can take a file from under us once for each file.
_ATTEMPTS = 4

# A file's device and inode, or None if there is no file.
Identity = tuple[int, int] | None

_open_connections: set["LogConnection"] = set()


class LogConnection(apsw.Connection):
    """A connection that knows which files it has open. Each statement commits by itself."""

    def __init__(self, names: list[str]) -> None:
        super().__init__(names[0])
        self._names = names
        self._files: list[Identity] = []

    def has_moved(self) -> bool:
        """Whether any of its files is no longer the one under the log's name."""
        return _identities(self._names) != self._files

    def close(self, force: bool = False) -> None:
        with suppress(apsw.Error, OSError):
            if self._files and self.has_moved():
                self._remove_side_files_left_behind()
                # SQLite would not do this, and a moved log would lack its latest shots.
                self.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
        _open_connections.discard(self)
        super().close(force)

    def _remove_side_files_left_behind(self) -> None:
        """If the main file has gone, free the other two names. Open files stay usable."""
        main, *sides = _identities(self._names)
        if main != self._files[0]:
            for name, found, own in zip(self._names[1:], sides, self._files[1:], strict=True):
                if found == own:
                    Path(name).unlink(missing_ok=True)


def open_files(
    path: Path, patience: float, prepare: Callable[[apsw.Connection], None]
) -> LogConnection:
    """Open or create the log. `prepare` must leave it in WAL mode, and runs in one place at once.

    `patience` is how many seconds a statement waits for another writer.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    # SQLite puts the side files beside the target of a link.
    names = [str(path.absolute()), *(f"{os.path.realpath(path)}{end}" for end in SIDE_ENDINGS)]
    with locked(path.with_name(LOCK_NAME), max(patience, _LEAST_LOCK_SECONDS)):
        for _ in range(_ATTEMPTS):
            try:
                _clear_the_way(names, patience)
                if database := _open_unmoved(names, patience, prepare):
                    return database
            except apsw.IOError as error:
                # To make a side file SQLite looks the main one up by name, and it has just gone.
                if getattr(error, "extendedresult", None) != apsw.SQLITE_IOERR_FSTAT:
                    raise
    raise apsw.CantOpenError("its files keep changing")


def set_patience(database: apsw.Connection, seconds: float) -> None:
    database.set_busy_timeout(round(seconds * 1000))


@contextmanager
def locked(path: Path, patience: float) -> Iterator[None]:
    """Lock an empty database: that holds among threads and processes, and ends with a kill."""
    with closing(apsw.Connection(str(path.absolute()))) as lock:
        set_patience(lock, patience)
        lock.execute("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE").fetchall()
        yield


def _clear_the_way(names: list[str], patience: float) -> None:
    for database in _open_connections.copy():
        if database._names == names:
            database._remove_side_files_left_behind()
    main, *sides = _identities(names)
    if main is None:
        for name in names[1:]:
            Path(name).unlink(missing_ok=True)
    elif None in sides:
        # Either nobody has the log open, or somebody still writes to a removed side file.
        # An exclusive lock waits until they have noticed, and have saved what it holds.
        with closing(apsw.Connection(names[0])) as sole:
            set_patience(sole, patience)
            sole.execute("PRAGMA locking_mode = EXCLUSIVE; PRAGMA user_version").fetchall()


def _open_unmoved(
    names: list[str], patience: float, prepare: Callable[[apsw.Connection], None]
) -> LogConnection | None:
    """Return None if the files changed while they were being opened."""
    before, database = _identities(names), LogConnection(names)
    with ExitStack() as unless_kept:
        unless_kept.callback(database.close)
        set_patience(database, patience)
        prepare(database)
        after = _identities(names)
        if all(now and then in (None, now) for then, now in zip(before, after, strict=True)):
            database._files = after
            _open_connections.add(database)
            unless_kept.pop_all()
            return database
    return None


def _identities(names: list[str]) -> list[Identity]:
    return [_identity(name) for name in names]


def _identity(name: str) -> Identity:
    try:
        status = os.stat(name)  # noqa: PTH116 - every shot pays for this, and a Path is slower
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_dev, status.st_ino
