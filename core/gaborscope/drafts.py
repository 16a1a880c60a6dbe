"""The home's files: writing them whole or not at all, and reading those that every shot needs."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

DRAFT_PREFIX = ".draft-"


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """Give a new folder in `parent`, and remove what is left of it afterwards.

    tempfile's folders are their owner's alone, and on Windows a file keeps that when it moves out.
    """
    folder = parent / f"{DRAFT_PREFIX}{uuid4().hex[:16]}"
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def publish(draft: Path, path: Path) -> None:
    """Rename a file, or a folder of files, once it is on the disk and safe from a power cut."""
    for written in draft.iterdir() if draft.is_dir() else [draft]:
        with written.open("r+b") as file:
            os.fsync(file.fileno())
    path.parent.mkdir(parents=True, exist_ok=True)
    draft.replace(path)


def start_of_file(path: str, most_bytes: int) -> bytes | None:
    """Return None if there is none. A Path and a file object would take longer than the reading."""
    try:
        file = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    except (FileNotFoundError, NotADirectoryError):
        return None
    try:
        return os.read(file, most_bytes)
    finally:
        os.close(file)
