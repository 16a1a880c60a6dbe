"""A copy of a whole home, which can be served in its place."""

import os
import shutil
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import apsw

from gaborscope.apparatus_files import ApparatusFolder
from gaborscope.drafts import DRAFT_PREFIX
from gaborscope.errors import InvalidInputError
from gaborscope.model.store import Store
from gaborscope_service.log.database import LogUnavailableError, check_sqlite, log_path
from gaborscope_service.log.files import LOCK_NAME, SIDE_ENDINGS, set_patience

# Long enough for a service that is just starting to recover or migrate the log.
_PATIENCE_SECONDS = 60
# Models that are still being written, locks, and the file system's own folder on a mounted disk.
_NOT_KEPT = shutil.ignore_patterns(f"{DRAFT_PREFIX}*", f"{LOCK_NAME}*", "lost+found")


class Saved(NamedTuple):
    shots: int
    labels: int
    other_files: int


def back_up(home: Path, target: Path) -> Saved:
    """Fill `target`, which must be new or empty. After a failure it is as it was."""
    home, target = home.resolve(), target.resolve()
    folders = Store(home).folder, ApparatusFolder(home).folder
    if not _count(log_path(home))[0] and not any(map(_files_in, folders)):
        raise InvalidInputError(
            f"{home} has no logged shots, models or apparatus, so there is nothing to back up. "
            "Set GABORSCOPE_HOME to the folder that the service uses."
        )
    is_new = not target.exists()
    if not is_new and (not target.is_dir() or any(target.iterdir())):
        raise InvalidInputError(f"{target} is not an empty folder. Name a new one.")
    # The draft is inside the target, because in a container nothing else may be writable.
    draft = target / "unfinished-back-up"
    draft.mkdir(parents=True)
    try:
        if is_new:
            shutil.copymode(home, target)
        saved = _copy(home, draft)
    except BaseException:
        shutil.rmtree(target if is_new else draft, ignore_errors=True)
        raise
    for entry in list(draft.iterdir()):
        entry.rename(target / entry.name)
    draft.rmdir()
    return saved


def _copy(home: Path, draft: Path) -> Saved:
    """The log comes first, so that the copy has every model that its shots name."""
    log, copy = log_path(home), log_path(draft)
    if log.exists():
        _query(log, "VACUUM INTO ?", str(copy))
        shutil.copymode(log, copy)
    left_out = {draft.parent, log, *(Path(f"{log}{e}") for e in SIDE_ENDINGS)}

    def ignored(folder: str, names: list[str]) -> set[str]:
        return _NOT_KEPT(folder, names) | {n for n in names if Path(folder, n) in left_out}

    shutil.copytree(home, draft, ignore=ignored, copy_function=_copy_file, dirs_exist_ok=True)
    return Saved(*_count(copy), other_files=len(set(_files_in(draft)) - {copy}))


def _copy_file(source: str, target: str) -> None:
    shutil.copyfile(source, target)
    with Path(target).open("r+b") as file:
        os.fsync(file.fileno())
    shutil.copystat(source, target)


def _files_in(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file()]


def _count(log: Path) -> tuple[int, int]:
    """Return the numbers of shots and of labels."""
    if not log.is_file() or not log.stat().st_size:
        return 0, 0
    count = "SELECT count(*) FROM shots"
    shots, labels = _query(log, f"{count}; {count} WHERE correction != ''")
    return shots, labels


def _query(log: Path, statements: str, *parameters: str) -> list[int]:
    """Unlike the service, this never migrates: the previous release must open the back-up too."""
    try:
        check_sqlite()
        with closing(apsw.Connection(str(log), flags=apsw.SQLITE_OPEN_READWRITE)) as database:
            set_patience(database, _PATIENCE_SECONDS)
            database.execute("PRAGMA fullfsync = ON")
            return [number for (number,) in database.execute(statements, parameters)]
    except apsw.Error as error:
        raise LogUnavailableError(f"The shot log cannot be backed up: {error}.") from error
