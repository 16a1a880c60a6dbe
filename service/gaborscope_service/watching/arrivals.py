"""The files that wait to be read: which of them belong together, and whose turn it is."""

from bisect import insort
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import apsw

from gaborscope.apparatus import SKIPPED_FRAME, Apparatus
from gaborscope.images.files import grouped_frames
from gaborscope.images.frames import FRAME_NAMES, counting_order, frame_words
from gaborscope_service.log.watched import SeenFile, Stamp, files_named_by, seen_files
from gaborscope_service.watching.tree import Tree

# A file is read once it has stayed the same for this long.
SETTLE_SECONDS = 0.5
# No camera saves more files than this between two looks. They are old shots, and new ones go first.
_MOST_LIVE_FILES = 50
_HDF5_SUFFIXES = {".h5", ".hdf5"}


@dataclass(eq=False)
class Arrival:
    """One file, or the frames of one shot. `path` names it, and `since` is its last change.

    `turn` sorts the queue: new shots before a backlog, then by the file's time and by its name.
    """

    path: Path
    frames: dict[str, Path]
    stamps: dict[Path, Stamp]
    since: float
    turn: tuple[bool, float, list[tuple[int, str]]]
    wait_seconds: float = SETTLE_SECONDS


def has_numbered_frames(apparatus: Apparatus) -> bool:
    return bool(apparatus.frames and not apparatus.stacked)


class Arrivals:
    def __init__(self, tree: Tree, most_bytes: int) -> None:
        self._tree, self._most_bytes = tree, most_bytes
        # For each waiting file: when it changed, and whether it came among many.
        self._changes: dict[Path, tuple[float, bool]] = {}
        self._arrivals: dict[Path, Arrival] = {}
        self._queue: list[Arrival] = []

    def add(
        self, changed: set[Path], database: apsw.Connection, apparatus: Apparatus, now: float
    ) -> None:
        """Take on the files that differ from what the log remembers of them."""
        first: dict[Path, SeenFile] = {}
        again: dict[Path, SeenFile] = {}
        for path, seen in seen_files(database, changed).items():
            # labscript adds a file's images long after it has written the file.
            if path.suffix.lower() in _HDF5_SUFFIXES and not seen.shot_ids:
                self._tree.awaited.add(path)
            if path in self._arrivals or self._tree.stamps.get(path, seen.stamp) != seen.stamp:
                is_first = seen == SeenFile() or path in self._tree.awaited
                is_old = path in self._changes and self._changes[path][1]
                (first if is_first and not is_old else again)[path] = seen
        # They are added apart, or a new shot would wait behind the old ones that lyse is rewriting.
        for files in again, first:
            self._add_together(files, database, apparatus, now)

    def due(self, now: float) -> Iterator[Arrival]:
        return (one for one in self._queue.copy() if now - one.since >= one.wait_seconds)

    def remove(self, arrival: Arrival) -> None:
        self._queue.remove(arrival)
        for path in arrival.stamps:
            del self._arrivals[path]
            self._changes.pop(path, None)

    def _add_together(
        self,
        changed: dict[Path, SeenFile],
        database: apsw.Connection,
        apparatus: Apparatus,
        now: float,
    ) -> None:
        is_backlog = len(changed) > _MOST_LIVE_FILES
        folders: dict[Path, dict[Path, SeenFile]] = defaultdict(dict)
        for path, seen in changed.items():
            folders[path.parent][path] = seen
        for folder, files in folders.items():
            related, restarted = {*files, *self._namesakes(folder, set(files))}, set(files)
            if has_numbered_frames(apparatus):
                # A folder that is being copied in has gaps in its numbers until the copy ends.
                unsure = {
                    path
                    for path in self._tree.files_in(folder)
                    if (arrival := self._arrivals.get(path))
                    and (is_backlog or not arrival.frames or now - arrival.since < SETTLE_SECONDS)
                }
                shots = {"", *(seen.named_by for seen in files.values())}
                related |= {*unsure, *files_named_by(database, folder, shots)}
                restarted |= unsure if is_backlog else set()
            self._changes |= dict.fromkeys(restarted, (now, is_backlog))
            self._regroup(related, apparatus)

    def _namesakes(self, folder: Path, files: set[Path]) -> Iterator[Path]:
        """Yield the files whose names differ from one of these only in a frame's word."""
        if wanted := {rest for path in files for rest in _names_less_frame(path)}:
            for path in self._tree.files_in(folder):
                if not wanted.isdisjoint(_names_less_frame(path)):
                    yield path

    def _regroup(self, related: set[Path], apparatus: Apparatus) -> None:
        earlier = {self._arrivals[path] for path in related if path in self._arrivals}
        if earlier:
            self._queue = [arrival for arrival in self._queue if arrival not in earlier]
        related = related.union(*(arrival.stamps for arrival in earlier))
        for path in related:
            self._arrivals.pop(path, None)
            if path not in self._tree.stamps:
                self._changes.pop(path, None)
        for path, frames in self._grouped(related & self._tree.stamps.keys(), apparatus):
            stamps = {file: self._tree.stamps[file] for file in (path, *frames.values())}
            if changes := [self._changes[file] for file in stamps if file in self._changes]:
                since, is_backlog = max(changes)
                turn = is_backlog, stamps[path].modified, counting_order(str(path))
                used = {role: frames[role] for role in FRAME_NAMES if role in frames}
                arrival = Arrival(path, used, stamps, since, turn)
                self._arrivals |= dict.fromkeys(stamps, arrival)
                insort(self._queue, arrival, key=lambda one: one.turn)

    def _grouped(
        self, files: set[Path], apparatus: Apparatus
    ) -> Iterator[tuple[Path, dict[str, Path]]]:
        # Skipped frames get names of their own, so that they are remembered with their shot.
        order = enumerate(apparatus.frames or ())
        roles = tuple(f"{role} {at}" if role == SKIPPED_FRAME else role for at, role in order)
        # Grouping opens some of the files.
        too_large = {path for path in files if self._tree.stamps[path].size > self._most_bytes}
        yield from ((path, {}) for path in too_large)
        yield from grouped_frames(
            sorted(files - too_large, key=str), apparatus.model_copy(update={"frames": roles})
        )


@lru_cache(maxsize=200_000)
def _names_less_frame(path: Path) -> tuple[tuple[str, str], ...]:
    return tuple(rest for _, rest in frame_words(path.stem))
