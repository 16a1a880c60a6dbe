"""An arrival's shots, and what they change in the log given what its files held before."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Self

import apsw
import numpy as np

from gaborscope.apparatus import Apparatus
from gaborscope.arrays import Array
from gaborscope.errors import GaborscopeError, TooLargeError
from gaborscope.images.budget import PixelBudget
from gaborscope.images.files import read_grouped
from gaborscope.images.shot import Shot, shots_in
from gaborscope_service.log.database import LogUnavailableError
from gaborscope_service.log.watched import (
    Content,
    SeenFile,
    remember,
    seen_files,
    twin_of,
    withdraw,
)
from gaborscope_service.settings import ServiceSettings
from gaborscope_service.watching.arrivals import Arrival


@dataclass(frozen=True)
class Decoded:
    """Only the stored values count, so that a touch or added metadata make no new shot."""

    values: Array
    shots: list[Shot]

    @classmethod
    def of(cls, arrival: Arrival, apparatus: Apparatus, settings: ServiceSettings) -> Self:
        """Each file is read whole and closed at once, and no lock is taken on it."""
        size = sum(stamp.size for stamp in arrival.stamps.values())
        if size > settings.max_body_bytes:
            raise TooLargeError(
                f"The shot takes more than the limit of {settings.max_body_bytes:,} bytes. "
                "Save smaller files, or raise GABORSCOPE_MAX_BODY_BYTES."
            )
        budget = PixelBudget(settings.max_pixels, settings.max_decoding_bytes)
        budget.reserve(size)
        values = read_grouped(arrival.path, arrival.frames, apparatus.select, budget)
        shots = list(islice(shots_in(values, apparatus), settings.max_batch + 1))
        if len(shots) > settings.max_batch:
            raise TooLargeError(
                f"The file has more shots than the limit of {settings.max_batch}. "
                "Save fewer in a file, or raise GABORSCOPE_MAX_BATCH."
            )
        return cls(values, shots)

    @cached_property
    def content(self) -> Content:
        """Closing zeros may be space that is yet to be filled, and the last number may be cut."""
        is_written = self._flat[::-1] != 0
        length = self._flat.size - int(is_written.argmax()) - 1 if is_written.any() else 0
        return Content(length, self._digest(length), self._flat.size // len(self.shots))

    def continues(self, earlier: Content) -> bool:
        """Tell whether the earlier content was the beginning of this one."""
        return self._digest(earlier.length) == earlier.digest

    @cached_property
    def _flat(self) -> Array:
        return np.asarray(self.values).ravel()

    def _digest(self, length: int) -> bytes:
        return hashlib.sha256(self._flat[:length].data).digest()[:16]


Found = Decoded | GaborscopeError


@dataclass
class Entry:
    """`before` and `after` are what the log remembers of each file, apart from the new ids."""

    arrival: Arrival
    before: dict[Path, SeenFile]
    after: dict[Path, SeenFile] = field(init=False)
    _withdrawn: list[int] = field(default_factory=list)
    _is_refusal: bool = False

    def __post_init__(self) -> None:
        self.after = {
            path: self.before[path]._replace(named_by=self.arrival.path.name, stamp=stamp)
            for path, stamp in self.arrival.stamps.items()
        }

    def amend(self, **fields: object) -> None:
        path = self.arrival.path
        self.after[path] = self.after[path]._replace(**fields)  # type: ignore[arg-type]

    def refuse(self) -> bool:
        """Return whether the log has yet to say that the file is unreadable."""
        self._is_refusal = not self.before[self.arrival.path].refusal_id
        return self._is_refusal

    def accept(self, decoded: Decoded, database: apsw.Connection) -> range:
        """Return the indexes of the shots that are new to the log."""
        path = self.arrival.path
        for frame, seen in self.before.items():
            self._withdrawn.append(seen.refusal_id)
            if frame != path:  # it may have been logged alone, before the other frames came
                self._withdrawn.extend(seen.shot_ids)
                self.after[frame] = SeenFile(path.name, self.arrival.stamps[frame])
        kept = self._still_right(self._as_last_logged(decoded, database), decoded)
        self.amend(content=decoded.content, shot_ids=kept, refusal_id=0)
        return range(len(kept), len(decoded.shots))

    def write(self, database: apsw.Connection, ids: list[int]) -> None:
        if seen_files(database, self.before) != self.before:
            raise LogUnavailableError("Another service is logging the watched folder's shots.")
        if self._is_refusal:
            self.amend(refusal_id=ids[0])
        else:
            self.amend(shot_ids=(*self.after[self.arrival.path].shot_ids, *ids))
        withdraw(database, self._withdrawn)
        remember(database, self.after)

    def _as_last_logged(self, decoded: Decoded, database: apsw.Connection) -> SeenFile:
        """A file that was renamed, or whose folder was, takes over its earlier name's record."""
        path = self.arrival.path
        modified = self.arrival.stamps[path].modified
        is_known = self.before[path].content == decoded.content
        twin = None if is_known else twin_of(database, decoded.content, modified)
        if twin is None or _is_still_there(twin, modified):
            return self.before[path]
        self.after[twin] = SeenFile(twin.name)
        return seen_files(database, [twin])[twin]

    def _still_right(self, last: SeenFile, decoded: Decoded) -> tuple[int, ...]:
        """Return the ids that stand for the first shots. Withdraw those of an unfinished file."""
        path = self.arrival.path
        has_same_atoms = last.stamp == self.arrival.stamps[path] and not last.refusal_id
        has_same_files = all(seen.named_by == path.name for seen in self.before.values())
        if decoded.content == last.content or (has_same_atoms and has_same_files):
            return last.shot_ids
        if has_same_atoms or decoded.continues(last.content):
            were_whole = decoded.content.shot_size == last.content.shot_size
            if were_whole and len(decoded.shots) > len(last.shot_ids):
                return last.shot_ids
            self._withdrawn.extend(last.shot_ids)
        return ()


def _is_still_there(path: Path, modified: float) -> bool:
    try:
        return path.stat().st_mtime == modified
    except OSError:
        return False
