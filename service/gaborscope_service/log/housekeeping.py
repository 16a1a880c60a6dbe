"""Keeping the log within its cap and on the disk, in a thread that no request waits for."""

import sqlite3
import threading
from contextlib import closing
from pathlib import Path

from gaborscope_service.log.database import FAULTS, connect, touch

_ROUND_SECONDS = 2.0
# What is left of the cap takes the shots that arrive between two rounds.
_FILLED = 0.9
_ROW_BYTES = 4096
# About 400 crops. Rewinding the write-ahead file holds up one shot, so it must be rare.
_LONGEST_WAL_PAGES = 5000
# A checkpoint shuts out writers while it waits for a reader, so it soon gives up.
_PATIENCE_SECONDS = 0.05
# Dropping these holds the write lock for a few milliseconds.
_MOST_AT_ONCE = 500


class Housekeeper:
    """`overfull` is true while labelled shots alone fill the cap."""

    def __init__(self, path: Path, cap_bytes: int) -> None:
        self.overfull = False
        self._path, self._room = path, cap_bytes * _FILLED
        self._bytes_a_round, self._bytes_added = min(cap_bytes // 50, 8 * 2**20), 0
        self._due, self._stopping, self._has_work = threading.Event(), False, True
        self._thread = threading.Thread(target=self._run, name="housekeeper", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping = True
        self._due.set()
        self._thread.join()

    def note_shot(self, image_bytes: int) -> None:
        """Bring the next round forward when shots arrive quickly."""
        self._has_work = True
        self._bytes_added += image_bytes + _ROW_BYTES
        if self._bytes_added > self._bytes_a_round:
            self._bytes_added = 0
            self._due.set()

    def _run(self) -> None:
        while not self._stopping:
            self._due.wait(_ROUND_SECONDS)
            self._due.clear()
            if self._has_work:
                self._round()

    def _round(self) -> None:
        self._has_work = False
        try:
            with closing(connect(self._path, _PATIENCE_SECONDS)) as database:
                _checkpoint(database)
                self._trim(database)
        except FAULTS:
            # The writer meets any lasting fault too, and reports it.
            self._has_work = True

    def _trim(self, database: sqlite3.Connection) -> None:
        """Drop the oldest unlabelled shots. New ones then reuse their pages."""
        self.overfull = False
        while (excess := _used_bytes(database) - self._room) > 0:
            first, last = _oldest_unlabelled(database, excess)
            if first is None:
                self.overfull = True
                return
            # A label may have arrived since they were chosen.
            database.execute(
                "DELETE FROM shots WHERE id BETWEEN ? AND ? AND correction = ''", (first, last)
            )


def _used_bytes(database: sqlite3.Connection) -> int:
    (used,) = database.execute(
        "SELECT (page_count - freelist_count) * page_size "
        "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    ).fetchone()
    return int(used)


def _oldest_unlabelled(
    database: sqlite3.Connection, wanted_bytes: float
) -> tuple[int, int] | tuple[None, None]:
    """Return the first and last id of enough shots to free about that much."""
    oldest = database.execute(
        "SELECT id, length(reply) + length(features) + length(image) FROM shots "
        "WHERE correction = '' ORDER BY id LIMIT ?",
        (_MOST_AT_ONCE,),
    ).fetchall()
    for shot_id, size in oldest:
        wanted_bytes -= size
        if wanted_bytes <= 0 or shot_id == oldest[-1][0]:
            return oldest[0][0], shot_id
    return None, None


def _checkpoint(database: sqlite3.Connection) -> None:
    """A passive checkpoint stops nobody, but under steady load it never reaches the file's end."""
    _, wal_pages, _ = database.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
    if wal_pages > _LONGEST_WAL_PAGES:
        database.execute("PRAGMA wal_checkpoint(PASSIVE)")  # what arrived during the first
        database.execute("PRAGMA wal_checkpoint(RESTART)")
    # The first write after a whole checkpoint waits for the disk. That should not be a shot's.
    touch(database)
