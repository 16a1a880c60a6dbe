"""Keeping the log within its cap and on the disk, in a thread that no request waits for."""

import threading
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import apsw

from gaborscope_service.log.database import FAULTS, connect, touch

# Shorter than a connection's patience: another worker may be waiting for us to notice a move.
_ROUND_SECONDS = 1.0
# What is left of the cap takes the shots that arrive between two rounds.
_FILLED = 0.9
# A round starts early once this share of the cap, or this many bytes, has arrived.
_SHARE_A_ROUND, _BYTES_A_ROUND = 0.02, 8 * 2**20
# With labelled shots beyond this share of the cap, a new shot would be dropped almost at once.
_MOST_LABELLED = 0.75
# What a row takes beyond its contents: at most half a page.
_ROW_BYTES = 4096
_CONTENT_BYTES = """length(reply) + length(features) + length(image)
    + (SELECT total(length(frames)) FROM previews WHERE of_shot = id)
    + (SELECT total(octet_length(variables)) FROM conditions WHERE of_shot = id)"""
# About 400 crops. Rewinding the write-ahead file holds up one shot, so it must be rare.
_LONGEST_WAL_PAGES = 5000
# A checkpoint shuts out writers while it waits for a reader, so it soon gives up.
_PATIENCE_SECONDS = 0.05
# Dropping these holds the write lock for a few milliseconds.
_MOST_AT_ONCE = 500


class Housekeeper:
    """`overfull` is true while labelled shots leave no room. Nothing is dropped meanwhile.

    `each_round` is called even while no shots arrive.
    """

    def __init__(self, path: Path, cap_bytes: int, each_round: Callable[[], None]) -> None:
        self.overfull = False
        self._path, self._cap_bytes, self._each_round = path, cap_bytes, each_round
        self._bytes_a_round, self._bytes_added = min(cap_bytes * _SHARE_A_ROUND, _BYTES_A_ROUND), 0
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
            # The writer meets any lasting fault too, and reports it.
            with suppress(*FAULTS):
                self._each_round()
                # Starting a log anew is left to the next shot: a person may be putting one back.
                if (self._has_work or self.overfull) and self._path.exists():
                    self._round()

    def _round(self) -> None:
        self._has_work = False
        try:
            with closing(connect(self._path, _PATIENCE_SECONDS)) as database:
                _checkpoint(database)
                self._trim(database)
        except FAULTS:
            self._has_work = True

    def _trim(self, database: apsw.Connection) -> None:
        """Drop the oldest unlabelled shots. New ones then reuse their pages."""
        room = self._cap_bytes * _FILLED
        self.overfull = (
            _used_bytes(database) > room
            and _labelled_bytes(database) > self._cap_bytes * _MOST_LABELLED
        )
        while not self.overfull and (excess := _used_bytes(database) - room) > 0:
            ids = _oldest_unlabelled(database, excess)
            if not ids:
                return
            # A label may have arrived since they were chosen.
            database.execute(
                "DELETE FROM shots WHERE id BETWEEN ? AND ? AND correction = ''", (ids[0], ids[-1])
            )


def _used_bytes(database: apsw.Connection) -> int:
    used = database.execute(
        "SELECT (page_count - freelist_count) * page_size "
        "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    )
    return int(used.get)


def _labelled_bytes(database: apsw.Connection) -> int:
    labelled = database.execute(
        f"SELECT total({_CONTENT_BYTES} + {_ROW_BYTES}) FROM shots INDEXED BY by_corrected "
        "WHERE correction != ''"
    )
    return int(labelled.get)


def _oldest_unlabelled(database: apsw.Connection, wanted_bytes: float) -> list[int]:
    """Return enough shots to free about that much. The newest stays, however large it is."""
    oldest = database.execute(
        f"SELECT id, {_CONTENT_BYTES} FROM shots "
        "WHERE correction = '' AND id < (SELECT max(id) FROM shots) ORDER BY id LIMIT ?",
        (_MOST_AT_ONCE,),
    )
    ids = []
    for shot_id, size in list(oldest):
        ids.append(shot_id)
        wanted_bytes -= size
        if wanted_bytes <= 0:
            break
    return ids


def _checkpoint(database: apsw.Connection) -> None:
    """A passive checkpoint stops nobody, but under steady load it never reaches the file's end."""
    # Unlike apsw's own method, the pragma does not raise when another checkpoint is under way.
    _, wal_pages, _ = database.execute("PRAGMA wal_checkpoint(PASSIVE)").get
    if wal_pages > _LONGEST_WAL_PAGES:
        # The first of these takes what has arrived meanwhile.
        database.execute(
            "PRAGMA wal_checkpoint(PASSIVE); PRAGMA wal_checkpoint(RESTART)"
        ).fetchall()
    # The first write after a whole checkpoint waits for the disk. That should not be a shot's.
    touch(database)
