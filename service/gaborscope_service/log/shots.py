"""Reading logged shots, and correcting their labels."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import apsw
from pydantic import Field

from gaborscope.arrays import Plane
from gaborscope.conditions import Value
from gaborscope.errors import InvalidInputError, NotFoundError
from gaborscope.features.status import Status
from gaborscope.model.answers import ClassifiedExcitation, Prediction
from gaborscope.model.card import ApparatusValues, Record
from gaborscope_service.log.database import opened
from gaborscope_service.log.label_names import check_label
from gaborscope_service.log.pixels import unpack_frames, unpack_image
from gaborscope_service.log.queries import ShotFilter
from gaborscope_service.log.schema import BY_EXCITATION

_VARIABLES = "(SELECT variables FROM conditions WHERE of_shot = id)"
_COLUMNS = f"""id, time, correction, length(image), reply, {_VARIABLES},
    (SELECT json_group_object(excitation, excitation_labels.label) FROM excitation_labels
        WHERE shot_id = id)"""
_LABELS_IN_USE = f"""
SELECT coalesce(excitation_labels.label, correction) AS name
FROM shots INDEXED BY by_corrected LEFT JOIN excitation_labels ON shot_id = id
WHERE correction != '' AND model = ? AND name != '{BY_EXCITATION}' GROUP BY name
"""
_LABEL_SHOT = """
DELETE FROM excitation_labels WHERE shot_id = :id;
UPDATE shots SET correction = :label WHERE id = :id;
"""
# Taking back a label that no excitation had leaves the shot's own label as it is.
_LABEL_EXCITATION = f"""
DELETE FROM excitation_labels WHERE shot_id = :id AND excitation = :excitation;
INSERT INTO excitation_labels SELECT id, :excitation, :label FROM shots
    WHERE id = :id AND :label != '';
UPDATE shots SET correction = CASE
    WHEN id IN (SELECT shot_id FROM excitation_labels) THEN '{BY_EXCITATION}'
    WHEN correction = '{BY_EXCITATION}' THEN '' ELSE correction END
WHERE id = :id;
"""


class LoggedShot(Prediction):
    """The reply as it was given, and what the log adds to it."""

    time: str = Field(description="When the shot was answered, in ISO 8601 and UTC.")
    correction: str = Field(description="The label that a person gave it, or empty.")
    excitation_corrections: list[str] = Field(
        description="For each of `excitations`, the label that a person gave it, or empty."
    )
    has_image: bool = Field(description="Whether its processed image was kept.")
    apparatus_values: ApparatusValues = Field(default_factory=ApparatusValues)
    variables: dict[str, Value] = Field(default_factory=dict, description="Numbers or text.")

    def real_excitations(self) -> list[ClassifiedExcitation]:
        """Return the excitations that nobody has struck out, under their corrected labels."""
        return [
            found.model_copy(update={"label": label}) if label else found
            for found, label in zip(self.excitations, self.excitation_corrections, strict=True)
            if label != Status.NO_EXCITATION
        ]


class ShotPage(Record):
    shots: list[LoggedShot]
    next: str = Field(description="Pass it as `before` for the next page. Empty on the last.")


class ShotLog:
    """Each call is one short transaction, because a long one would hold up checkpoints."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def opened(self) -> AbstractContextManager[apsw.Connection]:
        return opened(self._path)

    def page(self, wanted: ShotFilter, limit: int) -> ShotPage:
        with self.opened() as database:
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

    def variable_names(self, wanted: ShotFilter, limit: int = 2000) -> list[str]:
        """Return the names that any of the wanted shots has."""
        names: dict[str, Value] = {}
        while True:
            with self.opened() as database:
                rows = wanted.rows(database, _VARIABLES, limit)
            for _, variables in rows:
                names |= json.loads(variables or "{}")
            if len(rows) < limit:
                return sorted(names)
            wanted = wanted.model_copy(update={"before": rows[-1][0]})

    def shot(self, shot_id: str) -> LoggedShot:
        return _logged(*self._row(shot_id, _COLUMNS))

    def image(self, shot_id: str) -> Plane:
        """Return the processed image: the upright cloud, or the bank's working image."""
        return unpack_image(self.packed_image(shot_id))

    def packed_image(self, shot_id: str) -> bytes:
        (packed,) = self._row(shot_id, "image")
        if not packed:
            raise NotFoundError(f"Shot {shot_id} failed before it had a processed image.")
        return bytes(packed)

    def previews(self, shot_id: str) -> tuple[Plane, ...]:
        """Return small copies of a failed shot's frames. A file that was unreadable has none."""
        (packed,) = self._row(shot_id, "(SELECT frames FROM previews WHERE of_shot = id)")
        return unpack_frames(packed) if packed else ()

    def labels_in_use(self, model: str) -> list[str]:
        with self.opened() as database:
            return [name for (name,) in database.execute(_LABELS_IN_USE, (model,))]

    def correct(
        self,
        shot: LoggedShot,
        label: str,
        known: Sequence[str],
        excitation: int | None = None,
        is_new: bool = False,
    ) -> LoggedShot:
        """Label a shot or one of its excitations, or with an empty label take that back.

        A label for the whole shot replaces those of its excitations, and the other way round.
        Besides the `known` labels, it may have any that another shot of its model has.
        """
        if label and not shot.has_image:
            raise InvalidInputError(f"This shot is `{shot.status}`, so it has no image to label.")
        if excitation is not None and not 0 <= excitation < shot.count:
            raise InvalidInputError(
                f"`excitation` counts from 0, and this shot has {shot.count}. "
                "Leave it out to label the whole shot."
            )
        is_one_of_several = excitation is not None and shot.count > 1
        given = {"id": int(shot.id), "label": label, "excitation": excitation}
        if label and label not in known:
            check_label(label, [*dict.fromkeys([*known, *self.labels_in_use(shot.model)])], is_new)
        with self.opened() as database:
            # Unlike a shot, a label is somebody's work, so it is worth waiting for the disk.
            database.execute("PRAGMA synchronous = FULL")
            change = _LABEL_EXCITATION if is_one_of_several else _LABEL_SHOT
            database.execute(f"BEGIN IMMEDIATE; {change} COMMIT", given)
        return self.shot(shot.id)

    def _row(self, shot_id: str, columns: str) -> tuple[Any, ...]:
        if re.fullmatch("[0-9]+", shot_id):
            with self.opened() as database:
                statement = f"SELECT {columns} FROM shots WHERE id = ?"
                if rows := database.execute(statement, (shot_id,)).fetchall():
                    return tuple(rows[0])
        raise NotFoundError(
            f"The log has no shot {shot_id[:40]!r}. Use the `id` of a reply. "
            "Old shots without a label are dropped when the log is full."
        )


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


def _logged(
    shot_id: int,
    time: float,
    correction: str,
    image_bytes: int,
    reply: bytes,
    variables: str | None,
    by_excitation: str,
) -> LoggedShot:
    fields, labels = json.loads(reply), json.loads(by_excitation)
    count = len(fields["excitations"])
    # A class on a shot with several does not say which of them it means.
    of_each = correction if count == 1 or correction == Status.NO_EXCITATION else ""
    added = {
        "id": str(shot_id),
        "time": iso_time(time),
        "variables": json.loads(variables or "{}"),
        "correction": "" if labels else correction,
        "excitation_corrections": [labels.get(str(index), of_each) for index in range(count)],
        "has_image": image_bytes > 0,
        "apparatus_values": ApparatusValues.of(fields.get("apparatus_values", {})),
    }
    return LoggedShot.model_validate(fields | added)
