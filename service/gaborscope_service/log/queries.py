"""Which logged shots a caller wants, as SQL that takes no longer on a long log."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, WithJsonSchema

from gaborscope.features.status import Status

ShotId = Annotated[str, Field(pattern=r"^[0-9]{1,18}$")]

# SQLite uses a partial index only if the query repeats that index's condition.
_CONDITIONS = {
    "shot": "shot = :shot AND shot != ''",
    "corrected": "correction != ''",
    "label": "label = :label",
    "status": "status = :status AND status != 'ok'",
    "ok": "status = 'ok'",
    "model": "model = :model",
    "uncorrected": "correction = ''",
    "version": "version = :version",
    "after": "id > :after",
    "since": "id >= :since",
    "until": "id < :until",
}
# From the most selective to the least.
_INDEXED = ("shot", "corrected", "label", "status", "model")

Moment = Annotated[
    datetime,
    WithJsonSchema({"anyOf": [{"type": "string", "format": "date-time"}, {"type": "number"}]}),
]


class ShotFilter(BaseModel):
    """A shot must meet every condition that is given."""

    model: str | None = Field(None, max_length=64, description="A model's name.")
    version: int | None = Field(None, ge=1, le=10**9)
    status: Status | None = None
    label: str | None = Field(None, max_length=500, description="The label that the model gave.")
    shot: str | None = Field(None, max_length=500, description="The caller's own id.")
    corrected: bool | None = Field(None, description="Whether a person has labelled the shot.")
    since: Moment | None = Field(None, description="ISO 8601 (UTC by default), or Unix seconds.")
    until: Moment | None = None
    after: ShotId | None = Field(None, description="Only shots newer than this id, for polling.")
    before: ShotId | None = Field(
        None, description="Only shots that follow this id in the order: the last page's `next`."
    )
    order: Literal["newest", "least_certain"] = Field(
        "newest", description="`least_certain` lists only classified shots with no correction."
    )

    def select(self, columns: str, limit: int) -> tuple[str, dict[str, Any]]:
        """Return a statement and its parameters."""
        given = {name: value for name, value in self if value not in (None, "")}
        if self.corrected is False:
            given["uncorrected"] = given.pop("corrected")
        if self.status is Status.OK:
            given["ok"] = given.pop("status")
        conditions = [sql for name, sql in _CONDITIONS.items() if name in given]
        index = next((name for name in _INDEXED if name in given), None)
        order, later = "id DESC", "id < :before"
        if self.order == "least_certain":
            conditions.append("label != '' AND correction = ''")
            index = "shot" if index == "shot" else "certainty"
            order = "certainty, id"
            later = "(certainty, id) > (SELECT certainty, id FROM shots WHERE id = :before)"
        if self.before:
            conditions.append(later)
        # Without statistics SQLite cannot tell which index leaves the fewest rows.
        source = f"shots INDEXED BY by_{index}" if index else "shots NOT INDEXED"
        where = " AND ".join(conditions) or "true"
        statement = f"SELECT {columns} FROM {source} WHERE {where} ORDER BY {order} LIMIT {limit}"
        return statement, {name: _parameter(value) for name, value in given.items()}


def _parameter(value: Any) -> Any:
    """A time becomes the id that a shot would have got then."""
    if isinstance(value, datetime):
        return int(value.replace(tzinfo=value.tzinfo or UTC).timestamp() * 1e6)
    return value
