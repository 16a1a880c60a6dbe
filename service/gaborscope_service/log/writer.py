"""Adding shots to the log. This is on the path of every request."""

import sqlite3
import threading
import time
from pathlib import Path

from pydantic import TypeAdapter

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
from gaborscope_service.log.housekeeping import Housekeeper
from gaborscope_service.log.pixels import pack_image

# It writes only a Prediction's own fields, even of an Explanation.
_PREDICTION = TypeAdapter(Prediction)

# The id is chosen under the write lock, so ids rise in the order of the commits of all workers.
_INSERT = """
INSERT INTO shots (id, time, shot, model, version, status, label, certainty, reply, features, image)
VALUES (max(?, coalesce((SELECT max(id) FROM shots), 0) + 1), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
"""


class LogWriter:
    """While the log cannot be written, `fault` says why, and each shot tries again."""

    def __init__(self, path: Path, cap_bytes: int) -> None:
        self.fault = ""
        self._path = path
        self._database: sqlite3.Connection | None = None
        self._lock = threading.Lock()
        self.housekeeper = Housekeeper(path, cap_bytes)

    def open(self) -> None:
        try:
            # A read-only file opens without complaint. It takes a write to find out.
            touch(self._connection())
        except FAULTS as error:
            self._fail(error)
        self.housekeeper.start()

    def close(self) -> None:
        self.housekeeper.stop()
        self._disconnect()

    def add(self, prediction: Prediction, reading: Reading) -> str:
        """Commit the shot and return its id, or raise LogUnavailableError."""
        now, image = time.time(), pack_image(reading.image)
        columns = (
            int(now * 1e6),
            now,
            prediction.shot,
            prediction.model,
            prediction.version,
            prediction.status.value,
            prediction.label,
            prediction.probabilities.get(prediction.label, 0.0),
            _PREDICTION.dump_json(prediction),
            b"".join(row.tobytes() for row in reading.rows),
            image,
        )
        with self._lock:
            try:
                shot_id = self._connection().execute(_INSERT, columns).lastrowid
            except FAULTS as error:
                self._fail(error)
                raise LogUnavailableError(self.fault) from error
            if self.fault:
                self._recover()
        self.housekeeper.note_shot(len(image))
        return str(shot_id)

    def _connection(self) -> sqlite3.Connection:
        if self._database is None:
            # A log that has just failed is not waited for, or a stuck lock would stall every shot.
            self._database = connect(self._path, 0 if self.fault else PATIENCE_SECONDS)
        return self._database

    def _fail(self, error: Exception) -> None:
        self.fault = f"The service is not logging shots: {explain(error)}"
        self._disconnect()

    def _recover(self) -> None:
        self.fault = ""
        self._connection().execute(f"PRAGMA busy_timeout = {PATIENCE_SECONDS * 1000:.0f}")

    def _disconnect(self) -> None:
        if self._database is not None:
            self._database.close()
            self._database = None
