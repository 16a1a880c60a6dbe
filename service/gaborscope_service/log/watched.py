"""What the log remembers of each file in a watched folder, so that no shot is logged twice."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import apsw

_OF_FILE = "FROM watched_files WHERE folder = ? AND name = ?"


class Stamp(NamedTuple):
    """The times are by the file server's clock, so they are never compared with ours."""

    size: int = -1
    modified: float = 0.0
    changed: float = 0.0


class Content(NamedTuple):
    """The digest of a file's first `length` values, and how many values make one of its shots."""

    length: int = 0
    digest: bytes = b""
    shot_size: int = 0


class SeenFile(NamedTuple):
    """`named_by` is the file that names its shot, or empty for a numbered frame that has none.

    That file holds `content` and `shot_ids`. `refusal_id` is the shot that says it is unreadable.
    """

    named_by: str = ""
    stamp: Stamp = Stamp()
    content: Content = Content()
    shot_ids: tuple[int, ...] = ()
    refusal_id: int = 0


def seen_files(database: apsw.Connection, paths: Iterable[Path]) -> dict[Path, SeenFile]:
    rows = {path: database.execute(f"SELECT * {_OF_FILE}", _key(path)).get for path in paths}
    return {path: _seen(row) if row else SeenFile() for path, row in rows.items()}


def files_named_by(database: apsw.Connection, folder: Path, names: set[str]) -> Iterator[Path]:
    wanted = set(map(os.fsencode, names))
    rows = database.execute(
        "SELECT name, named_by FROM watched_files WHERE folder = ?", (bytes(folder),)
    )
    return (folder / os.fsdecode(name) for name, named_by in rows if named_by in wanted)


def twin_of(database: apsw.Connection, content: Content, modified: float) -> Path | None:
    """Return a file that was seen with the same values and time, as after a change of name."""
    row = database.execute(
        "SELECT folder, name FROM watched_files "
        "WHERE digest = ? AND modified = ? AND length > 0 LIMIT 1",
        (content.digest, modified),
    ).get
    return Path(*map(os.fsdecode, row)) if row else None


def remember(database: apsw.Connection, files: Mapping[Path, SeenFile]) -> None:
    for path, (named_by, stamp, content, shot_ids, refusal_id) in files.items():
        database.execute(
            "INSERT OR REPLACE INTO watched_files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *_key(path),
                os.fsencode(named_by),
                *stamp,
                *content,
                json.dumps(shot_ids),
                refusal_id,
            ),
        )


def withdraw(database: apsw.Connection, shot_ids: Iterable[int]) -> None:
    """Drop shots that were read from unfinished files. A labelled shot is never dropped."""
    for shot_id in filter(None, shot_ids):
        database.execute("DELETE FROM shots WHERE id = ? AND correction = ''", (shot_id,))


def _key(path: Path) -> tuple[bytes, bytes]:
    """Bytes, because a file's name need not be valid text."""
    return bytes(path.parent), os.fsencode(path.name)


def _seen(row: tuple[Any, ...]) -> SeenFile:
    _, _, named_by, *numbers, shot_ids, refusal_id = row
    stamp, content = Stamp(*numbers[:3]), Content(*numbers[3:])
    return SeenFile(os.fsdecode(named_by), stamp, content, tuple(json.loads(shot_ids)), refusal_id)
