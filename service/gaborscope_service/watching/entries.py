"""What an arrival changes in the log. Its shots and the record of its files are one transaction."""

from dataclasses import dataclass, field
from pathlib import Path

import apsw

from gaborscope_service.log.database import LogUnavailableError
from gaborscope_service.log.watched import Seen, remember, seen_files, twin_of, withdraw
from gaborscope_service.watching.arrivals import Arrival
from gaborscope_service.watching.contents import Decoded


@dataclass
class Entry:
    """`before` and `after` are what the log remembers of each file, apart from the new ids."""

    arrival: Arrival
    before: dict[Path, Seen]
    after: dict[Path, Seen] = field(init=False)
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
                self.after[frame] = Seen(path.name, self.arrival.stamps[frame])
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

    def _as_last_logged(self, decoded: Decoded, database: apsw.Connection) -> Seen:
        """A file that was renamed, or whose folder was, takes over its earlier name's record."""
        path = self.arrival.path
        modified = self.arrival.stamps[path].modified
        is_known = self.before[path].content == decoded.content
        twin = None if is_known else twin_of(database, decoded.content, modified)
        if twin is None or _is_still_there(twin, modified):
            return self.before[path]
        self.after[twin] = Seen(twin.name)
        return seen_files(database, [twin])[twin]

    def _still_right(self, last: Seen, decoded: Decoded) -> tuple[int, ...]:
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
