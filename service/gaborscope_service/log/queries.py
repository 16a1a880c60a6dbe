"""Which logged shots a caller wants, as SQL that takes no longer on a long log."""

import json
from bisect import bisect_left
from collections.abc import Iterator
from datetime import UTC, datetime
from heapq import nlargest, nsmallest
from itertools import pairwise
from math import inf
from operator import itemgetter
from typing import Annotated, Any, Literal, Self

import apsw
from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema

from gaborscope.conditions import LONGEST_TEXT, Conditions
from gaborscope.errors import NotFoundError
from gaborscope.features.status import Status
from gaborscope_service.log.schema import BY_EXCITATION, SLACK_SECONDS

# An id has up to 18 digits, which fit SQLite's integers.
EVERY_ID = range(10**18)
ShotId = Annotated[str, Field(pattern=r"^[0-9]{1,18}$")]
Cursor = Annotated[str, Field(pattern=r"^[0-9]{1,18}(_[0-9](\.[0-9]{1,20})?(e-[0-9]{1,3})?)?$")]

# No index finds a part of a text, so only so many of the latest shots are searched for one.
_SEARCHED_SHOTS = 1000

# SQLite uses a partial index only if the query repeats that index's condition.
_CONDITIONS = {
    "search": f"""id IN (
        SELECT id FROM shots WHERE id = :search
        UNION ALL SELECT id FROM shots WHERE shot = :search AND shot != ''
        UNION ALL SELECT id
            FROM (SELECT id, shot FROM shots ORDER BY id DESC LIMIT {_SEARCHED_SHOTS})
            WHERE instr(lower(shot), lower(:search))
    )""",
    "shot": "shot = :shot AND shot != ''",
    "run": "run = :run AND of_shot >= :first AND of_shot < :stop",
    "variables": """json_array_length(:variables) = (
        SELECT count(*) FROM conditions, json_each(variables) own, json_each(:variables) wanted
        WHERE of_shot = shots.id
            AND own.key = wanted.value ->> 0 AND own.value = wanted.value ->> 1
    )""",
    "corrected": "correction != ''",
    "corrected_label": f"""iif(correction = '{BY_EXCITATION}',
        :corrected_label IN (SELECT one.label FROM excitation_labels one WHERE shot_id = id),
        correction = :corrected_label)""",
    "label": "label = :label",
    "status": "status = :status AND status != 'ok'",
    "ok": "status = 'ok'",
    "model": "model = :model",
    "uncorrected": "correction = ''",
    "version": "version = :version",
    "since": "time >= :since",
    "until": "time < :until",
}
# From the most selective to the least.
_INDEXED = ("shot", "corrected", "label", "status", "model")

Moment = Annotated[
    datetime,
    WithJsonSchema({"anyOf": [{"type": "string", "format": "date-time"}, {"type": "number"}]}),
]


class ShotFilter(BaseModel):
    """A shot must meet every condition that is given. Variables are extra fields, as `var.NAME`."""

    model_config = ConfigDict(extra="allow")

    model: str | None = Field(None, max_length=64, description="A model's name.")
    version: int | None = Field(None, ge=1, le=10**9)
    status: Status | None = None
    label: str | None = Field(None, max_length=500, description="The label that the model gave.")
    corrected_label: str | None = Field(
        None,
        max_length=500,
        description="The label that a person gave it or one of its excitations, else the model's.",
    )
    shot: str | None = Field(None, max_length=500, description="The caller's own id.")
    run: str | None = Field(
        None, max_length=LONGEST_TEXT, description="A run's name. var.NAME=VALUE filters too."
    )
    search: str | None = Field(
        None,
        max_length=500,
        description=f"The log's id or the caller's. In the latest {_SEARCHED_SHOTS} shots, "
        "also a part of the caller's.",
    )
    corrected: bool | None = Field(None, description="Whether a person has labelled the shot.")
    since: Moment | None = Field(None, description="ISO 8601 (UTC by default), or Unix seconds.")
    until: Moment | None = None
    after: ShotId | None = Field(None, description="Only shots newer than this id, for polling.")
    before: Cursor | None = Field(
        None, description="Only shots that follow this in the order: a page's `next`, or an id."
    )
    order: Literal["newest", "least_certain"] = Field(
        "newest", description="`least_certain` lists only classified shots with no correction."
    )

    def rows(self, database: apsw.Connection, columns: str, limit: int) -> list[tuple[Any, ...]]:
        """Return the first matching rows. Each is the cursor that follows it, then `columns`."""
        rows = [row for part in self._parts() for row in part._found(database, columns, limit)]
        if self.order == "newest":
            return [(str(n), *rest) for _, n, *rest in nlargest(limit, rows, key=itemgetter(1))]
        # The cursor holds the certainty, because its shot may be dropped before the next page.
        return [(f"{n}_{certainty!r}", *rest) for certainty, n, *rest in nsmallest(limit, rows)]

    def _parts(self) -> Iterator[Self]:
        """A person's labels and the model's have an index each, so they are looked up in turn."""
        if not (label := self.corrected_label):
            yield self
            return
        if self.corrected is not False and self.order == "newest":
            yield self.model_copy(update={"corrected": True})
        if not self.corrected and self.label in (None, "", label):
            as_answered = {"corrected": False, "label": label, "corrected_label": None}
            yield self.model_copy(update=as_answered)

    def _found(self, database: apsw.Connection, columns: str, limit: int) -> list[tuple[Any, ...]]:
        given = {name: value for name, value in self if value not in (None, "")}
        if variables := Conditions.of_query("", self.model_extra or {}).variables:
            given["variables"] = json.dumps([*variables.items()])
        if self.corrected is False:
            given["uncorrected"] = given.pop("corrected")
        if self.status is Status.OK:
            given["ok"] = given.pop("status")
        given |= {name: _seconds(given[name]) for name in ("since", "until") if name in given}
        statement = self._statement(given, columns, limit)
        if self.before and self.order == "least_certain":
            given["certainty"], given["before"] = _place_in_order(database, self.before)
        wanted_ids = self._wanted_ids()
        rows: list[tuple[Any, ...]] = []
        for ids in _id_ranges(database, given.get("since", -inf), given.get("until", inf)):
            given["first"] = max(ids.start, wanted_ids.start)
            given["stop"] = min(ids.stop, wanted_ids.stop)
            rows += database.execute(statement, given)
        return rows

    def _wanted_ids(self) -> range:
        """SQLite seeks by one lower and one upper bound, and would only filter by any other."""
        first = int(self.after) + 1 if self.after else EVERY_ID.start
        if self.before and self.order == "newest":
            return range(first, int(self.before.partition("_")[0]))
        return range(first, EVERY_ID.stop)

    def _statement(self, given: dict[str, Any], columns: str, limit: int) -> str:
        conditions = ["id >= :first AND id < :stop"]
        conditions += [sql for name, sql in _CONDITIONS.items() if name in given]
        index, order = next((name for name in _INDEXED if name in given), None), "id DESC"
        if self.order == "least_certain":
            conditions.append("label != '' AND correction = ''")
            index, order = "shot" if index == "shot" else "certainty", "certainty, id"
            if self.before:
                conditions.append("(certainty, id) > (:certainty, :before)")
        if self.search:
            index = None  # its condition lists the ids
        # Without statistics SQLite cannot tell which index leaves the fewest rows.
        source = f"shots INDEXED BY by_{index}" if index else "shots NOT INDEXED"
        if self.run:
            source = "conditions INDEXED BY by_run CROSS JOIN shots NOT INDEXED ON id = of_shot"
            order = order.replace("id", "of_shot")
        return (
            f"SELECT certainty, id, {columns} FROM {source} "
            f"WHERE {' AND '.join(conditions)} ORDER BY {order} LIMIT {limit}"
        )


def _place_in_order(database: apsw.Connection, cursor: str) -> tuple[float, int]:
    """Return the certainty and the id that a page's `next`, or a bare id, stands for."""
    shot_id, _, certainty = cursor.partition("_")
    if certainty:
        return float(certainty), int(shot_id)
    stored = database.execute("SELECT certainty FROM shots WHERE id = ?", (shot_id,)).get
    if stored is None:
        raise NotFoundError(f"The log has no shot {shot_id}. Pass a page's `next` as `before`.")
    return stored, int(shot_id)


def _seconds(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _id_ranges(database: apsw.Connection, since: float, until: float) -> list[range]:
    """Return ranges that hold every shot of a period in Unix seconds, and few others.

    Ids always rise, and times rise with them until the clock is set back. So between two such
    steps a period is one range of ids, which bisection finds and every index can use.
    """

    def time_from(shot_id: int, stop: int) -> float:
        following = "SELECT time FROM shots WHERE id >= ? AND id < ? ORDER BY id LIMIT 1"
        time = database.execute(following, (shot_id, stop)).get
        return inf if time is None else float(time)

    def within_period(ids: range) -> range:
        first, stop = (
            bisect_left(ids, moment, key=lambda shot_id: time_from(shot_id, ids.stop))
            for moment in (since - SLACK_SECONDS, until + SLACK_SECONDS)
        )
        return ids[first:stop]

    if (since, until) == (-inf, inf):
        return [EVERY_ID]
    steps = [step for (step,) in database.execute("SELECT id FROM clock_steps ORDER BY id")]
    stretches = (range(*ends) for ends in pairwise([EVERY_ID.start, *steps, EVERY_ID.stop]))
    return [ids for ids in map(within_period, stretches) if ids]
