"""Adding shots to the log. This is on the path of every request."""

import json
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import apsw
from pydantic import TypeAdapter

from gaborscope.apparatus import Apparatus
from gaborscope.features.reading import Reading
from gaborscope.model.answers import Prediction
from gaborscope_service.log.database import (
    FAULTS,
    PATIENCE_SECONDS,
    LogUnavailableError,
    connect,
    explain,
    touch,
)
from gaborscope_service.log.files import LogConnection, set_patience
from gaborscope_service.log.housekeeping import Housekeeper
from gaborscope_service.log.pixels import pack_frames, pack_image

# It writes only a Prediction's own fields, even of an Explanation.
_APPARATUS = TypeAdapter(Apparatus)
_PREDICTION = TypeAdapter(Prediction)

# The id is chosen under the write lock, so ids rise in the order of the commits of all workers.
_INSERT = """
INSERT INTO shots (id, time, shot, model, version, status, label, certainty, reply, features, image)
VALUES (max(?, coalesce((SELECT max(id) FROM shots), 0) + 1), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
"""
# Long enough for another worker's shot to be written.
_MOMENT_SECONDS = 0.003
_NOT_LOGGING = "The service is not logging shots"
_OVERFULL = f"{_NOT_LOGGING}: labelled shots fill the log. Raise GABORSCOPE_MAX_LOG_BYTES."


def _reply(prediction: Prediction, apparatus: Apparatus) -> bytes:
    """Return the reply's JSON with one more key, for the values that it was measured with."""
    values = _APPARATUS.dump_json(apparatus, exclude_none=True)
    return b'%b,"apparatus_values":%b}' % (_PREDICTION.dump_json(prediction)[:-1], values)


def _row(prediction: Prediction, reading: Reading) -> tuple[Any, ...]:
    return (
        prediction.shot,
        prediction.model,
        prediction.version,
        prediction.status.value,
        prediction.label,
        prediction.probabilities.get(prediction.label, 0.0),
        _reply(prediction, reading.apparatus),
        b"".join(row.tobytes() for row in reading.rows),
        pack_image(reading.image, reading.candidates.view),
    )


class LogBusyError(Exception):
    """The log would keep a caller waiting that has no patience. Nothing was written."""


class LogWriter:
    """While the log takes no shots, `fault` says why, and each shot tries again."""

    def __init__(self, path: Path, cap_bytes: int) -> None:
        self._path = path
        self._database: LogConnection | None = None
        self._write_fault, self._last_id = "", 0
        self._lock = threading.Lock()
        self._housekeeper = Housekeeper(path, cap_bytes, self._watch_files)

    @property
    def fault(self) -> str:
        return self._write_fault or (_OVERFULL if self._housekeeper.overfull else "")

    def open(self) -> None:
        try:
            # A read-only file opens without complaint. It takes a write to find out.
            touch(self._connection())
        except FAULTS as error:
            self._fail(error)
        self._housekeeper.start()

    def close(self) -> None:
        self._housekeeper.stop()
        self._disconnect()

    def add(self, prediction: Prediction, reading: Reading, patient: bool = True) -> str:
        """Commit the shot and return its id, or raise LogUnavailableError."""
        (shot_id,) = self.add_all([(prediction, reading)], patient=patient)
        return str(shot_id)

    def add_all(
        self,
        shots: Iterable[tuple[Prediction, Reading]],
        along_with: Callable[[apsw.Connection, list[int]], None] | None = None,
        patient: bool = True,
    ) -> list[int]:
        """Commit the shots, and whatever `along_with` writes of their ids: all of it or nothing."""
        rows = [
            (_row(shot, reading), shot, pack_frames(reading.previews)) for shot, reading in shots
        ]
        if not self._lock.acquire(timeout=-1 if patient else _MOMENT_SECONDS):
            raise LogBusyError
        try:
            with self._ready_connection(patient) as database:
                ids = [self._insert(database, *row) for row in rows]
                if along_with:
                    along_with(database, ids)
            self._write_fault = ""
        except FAULTS as error:
            if isinstance(error, apsw.BusyError) and not patient:
                raise LogBusyError from error
            self._fail(error)
            raise LogUnavailableError(self._write_fault) from error
        finally:
            self._lock.release()
        for (*_, image), _, previews in rows:
            self._housekeeper.note_shot(len(image) + len(previews))
        return ids

    def _ready_connection(self, patient: bool) -> LogConnection:
        # Leaving a log and opening one can both take seconds.
        if self._database is None or self._database.has_moved():
            if not patient:
                raise LogBusyError
            self._leave_moved_log()
        database = self._connection()
        set_patience(database, self._patience() if patient else _MOMENT_SECONDS)
        if self._housekeeper.overfull:
            raise LogUnavailableError(_OVERFULL)
        return database

    def _insert(
        self, database: apsw.Connection, row: tuple[Any, ...], shot: Prediction, previews: bytes
    ) -> int:
        microsecond = round(time.time() * 1e6)
        # Ids also rise from one log to the next, for a caller that polls with `after`.
        least_id = max(microsecond, self._last_id + 1)
        database.execute(_INSERT, (least_id, microsecond / 1e6, *row))
        self._last_id = database.last_insert_rowid()
        if shot.run or shot.variables:
            conditions = self._last_id, shot.run, json.dumps(shot.variables, separators=(",", ":"))
            database.execute("INSERT INTO conditions VALUES (?, ?, ?)", conditions)
        if previews:
            database.execute("INSERT INTO previews VALUES (?, ?)", (self._last_id, previews))
        return self._last_id

    def _watch_files(self) -> None:
        """Without this, an idle worker would keep a moved log open, and its last shots from it."""
        with self._lock:
            self._leave_moved_log()

    def _leave_moved_log(self) -> None:
        if self._database is not None and self._database.has_moved():
            self._disconnect()
            self._housekeeper.overfull = False

    def _connection(self) -> LogConnection:
        if self._database is None:
            self._database = connect(self._path, self._patience())
            self._database.transaction_mode = "IMMEDIATE"
        return self._database

    def _patience(self) -> float:
        """A log that has just failed is not waited for, or a stuck lock would stall every shot."""
        return 0 if self._write_fault else PATIENCE_SECONDS

    def _fail(self, error: Exception) -> None:
        self._write_fault = f"{_NOT_LOGGING}: {explain(error)}"
        self._disconnect()

    def _disconnect(self) -> None:
        if self._database is not None:
            self._database.close()
            self._database = None
