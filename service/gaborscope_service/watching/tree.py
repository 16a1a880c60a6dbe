"""Noticing new and changed files by looking, since shares and Docker mounts send no events.

A look costs the same however many files there are. It covers the places that changed last, and a
share of all the others.
"""

import os
import stat
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from gaborscope.images.files import is_litter
from gaborscope_service.log.watched import Stamp

# How many paths of each kind one look covers. At a millisecond each, as on a share, they take
# under a second.
_RECENT, _FOLDERS, _AWAITED, _OTHERS = 100, 200, 300, 200
# A folder's own time can be coarse or cached, so it is also listed when that has not changed.
_RELIST_RECENT_SECONDS, _RELIST_SECONDS = 1.0, 60.0

_TEMPORARY_ENDINGS = (".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload", "~")
_OF_THE_DISK = {"lost+found", "System Volume Information", "$RECYCLE.BIN"}


@dataclass
class _Listing:
    stamp: Stamp = field(default_factory=Stamp)
    time: float = 0.0
    entries: dict[str, Path] = field(default_factory=dict)
    fault: str = ""


class _Rota:
    """Goes round a collection that may change, `count` members at a time."""

    def __init__(self, members: Collection[Path], count: int) -> None:
        self._members, self._count = members, count
        self._left: list[Path] = []

    def next(self) -> list[Path]:
        self._left = self._left or list(self._members)
        taken = self._left[: self._count]
        del self._left[: self._count]
        return taken


class Tree:
    """`stamps` has every file. Those put in `awaited` are looked at more often than the others."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.stamps: dict[Path, Stamp] = {}
        self.awaited: set[Path] = set()
        self._listings: dict[Path, _Listing] = {}
        self._recent: list[Path] = []
        self._recent_places = {root}
        self._changed: dict[Path, Stamp] = {}
        self._was_mounted = False
        self._rotas = (
            _Rota(self._listings, _FOLDERS),
            _Rota(self.awaited, _AWAITED),
            _Rota(self.stamps, _OTHERS),
        )

    def look(self, now: float) -> set[Path]:
        """Return the files that are new or have changed since the last look."""
        for path in self._recent_places:
            self._visit(path, now, _RELIST_RECENT_SECONDS)
        for rota in self._rotas:
            for path in rota.next():
                self._visit(path, now, _RELIST_SECONDS)
        changed, self._changed = self._changed, {}
        if changed:
            self._note_recent(sorted(changed, key=lambda path: changed[path].modified))
        return {path for path in changed if path in self.stamps}

    def refresh(self, files: Iterable[Path], now: float) -> None:
        for path in files:
            self._visit(path, now, _RELIST_SECONDS)

    def files_in(self, folder: Path) -> list[Path]:
        entries = self._listings.get(folder, _Listing()).entries
        return [path for path in entries.values() if path in self.stamps]

    def fault(self) -> str:
        """Say why shots may go unseen, without a path, which /health does not give away."""
        try:
            os.scandir(self.root).close()
        except OSError as error:
            return f"The watched folder cannot be read: {error.strerror}."
        is_mounted = os.path.ismount(self.root)
        self._was_mounted |= is_mounted
        if self._was_mounted and not is_mounted:
            return "The watched folder is no longer mounted."
        return next((listing.fault for listing in self._listings.values() if listing.fault), "")

    def _note_recent(self, changed: list[Path]) -> None:
        newest_first = dict.fromkeys([*changed[: -_RECENT - 1 : -1], *self._recent])
        self._recent = list(newest_first)[:_RECENT]
        above = (folder for path in self._recent for folder in path.parents)
        self._recent_places = {
            self.root,
            *self._recent,
            *filter(self._listings.__contains__, above),
        }

    def _visit(self, path: Path, now: float, relist_seconds: float) -> None:
        try:
            status = path.stat()
            is_folder = stat.S_ISDIR(status.st_mode)
            # A link to a folder could lead in a circle.
            is_link = is_folder and path not in self._listings and path.is_symlink()
        except OSError:
            self._forget(path)
            return
        stamp = Stamp(status.st_size, status.st_mtime, status.st_ctime)
        if is_folder and (path == self.root or not is_link):
            listing = self._listings.setdefault(path, _Listing())
            if stamp != listing.stamp:
                self._changed[path] = stamp
            if stamp != listing.stamp or now - listing.time >= relist_seconds:
                listing.stamp, listing.time = stamp, now
                self._list(path, listing, now)
        elif stat.S_ISREG(status.st_mode) and stamp != self.stamps.get(path):
            self.stamps[path] = self._changed[path] = stamp

    def _list(self, folder: Path, listing: _Listing, now: float) -> None:
        try:
            names, listing.fault = set(os.listdir(folder)), ""  # noqa: PTH208 - Paths are slower
        except OSError as error:
            listing.fault = f"A folder within the watched one cannot be read: {error.strerror}."
            return
        for name in listing.entries.keys() - names:
            self._forget(listing.entries[name])
        for name in filter(_may_hold_shots, names.difference(listing.entries)):
            listing.entries[name] = path = folder / name
            self._visit(path, now, 0)

    def _forget(self, path: Path) -> None:
        """If it comes back, it is found as a new file, which the log then knows."""
        self.stamps.pop(path, None)
        self.awaited.discard(path)
        if above := self._listings.get(path.parent):
            above.entries.pop(path.name, None)
        if listing := self._listings.pop(path, None):
            for entry in listing.entries.values():
                self._forget(entry)


def _may_hold_shots(name: str) -> bool:
    return not (
        is_litter(name) or name in _OF_THE_DISK or name.lower().endswith(_TEMPORARY_ENDINGS)
    )
