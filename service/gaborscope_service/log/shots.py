"""Reading logged shots, and correcting their labels."""

import json
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from gaborscope.arrays import Floats, Plane
from gaborscope.errors import InvalidInputError, NotFoundError
from gaborscope.model.answers import Prediction
from gaborscope.model.card import Record
from gaborscope_service.log.database import opened
from gaborscope_service.log.pixels import unpack_image
from gaborscope_service.log.queries import ShotFilter

_COLUMNS = "id, time, correction, length(image), reply"


class LoggedShot(Prediction):
    """The reply as it was given, and what the log adds to it."""

    time: str = Field(description="When the shot was answered, in ISO 8601 and UTC.")
    correction: str = Field(description="The label that a person gave it, or empty.")
    has_image: bool = Field(description="Whether its processed image was kept.")


class ShotPage(Record):
    shots: list[LoggedShot]
    next: str = Field(description="Pass it as `before` for the next page. Empty on the last.")


class ShotLog:
    """Each call is one short transaction, because a long one would hold up checkpoints."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def page(self, wanted: ShotFilter, limit: int) -> ShotPage:
        with opened(self._path) as database:
            rows = wanted.rows(database, _COLUMNS, limit + 1)
        shots = [_logged(*row) for _, *row in rows[:limit]]
        return ShotPage(shots=shots, next=rows[limit - 1][0] if rows[limit:] else "")

    def pages(self, wanted: ShotFilter, limit: int = 200) -> Iterator[list[LoggedShot]]:
        while True:
            page = self.page(wanted, limit)
            yield page.shots
            if not page.next:
                return
            wanted = wanted.model_copy(update={"before": page.next})

    def shot(self, shot_id: str) -> LoggedShot:
        return _logged(*self._row(shot_id, _COLUMNS))

    def image(self, shot_id: str) -> Plane:
        """Return the processed image: the upright crop, or the bank's working image."""
        (packed,) = self._row(shot_id, "image")
        if not packed:
            raise NotFoundError(f"Shot {shot_id} failed before it had a processed image.")
        return unpack_image(packed)

    def recent_features(self, model: str, version: int, limit: int) -> list[Floats]:
        """Return the feature rows of this version among the model's latest shots."""
        with opened(self._path) as database:
            rows = ShotFilter(model=model).rows(database, "version, features", limit)
        return [np.frombuffer(stored) for _, of, stored in rows if of == version and stored]

    def correct(self, shot_id: str, label: str, unlearned: Sequence[str] = ()) -> LoggedShot:
        """Give a shot its true label, or with an empty one take a correction back.

        `unlearned` are labels that it may have though its model cannot answer them.
        """
        shot = self.shot(shot_id)
        labels = [*shot.probabilities, *unlearned]
        if label and label not in labels:
            raise InvalidInputError(
                f"{shot.model}:{shot.version} has no class {label[:80]!r}. "
                f"Give one of {', '.join(labels)}, or an empty label to undo."
            )
        if label and not shot.has_image:
            raise InvalidInputError(f"This shot is `{shot.status}`, so it has no image to label.")
        with opened(self._path) as database:
            # Unlike a shot, a label is somebody's work, so it is worth waiting for the disk.
            database.execute("PRAGMA synchronous = FULL")
            database.execute("UPDATE shots SET correction = ? WHERE id = ?", (label, shot_id))
        return self.shot(shot_id)

    def _row(self, shot_id: str, columns: str) -> tuple[Any, ...]:
        if re.fullmatch("[0-9]+", shot_id):
            with opened(self._path) as database:
                statement = f"SELECT {columns} FROM shots WHERE id = ?"
                if rows := database.execute(statement, (shot_id,)).fetchall():
                    return tuple(rows[0])
        raise NotFoundError(
            f"The log has no shot {shot_id[:40]!r}. Use the `id` of a reply. "
            "Old shots without a label are dropped when the log is full."
        )


def _logged(
    shot_id: int, time: float, correction: str, image_bytes: int, reply: bytes
) -> LoggedShot:
    added = {
        "id": str(shot_id),
        "time": datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds"),
        "correction": correction,
        "has_image": image_bytes > 0,
    }
    return LoggedShot.model_validate(json.loads(reply) | added)
