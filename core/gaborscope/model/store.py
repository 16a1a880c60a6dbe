"""The models on this machine: those bundled with the package, and those under GABORSCOPE_HOME.

A version is the folder `models/NAME/VERSION`. It appears by one rename, and never changes.
The file `models/NAME/in-use` lists the versions that have been chosen, latest first.
"""

import errno
import os
import re
import shutil
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import NamedTuple
from warnings import warn

from gaborscope.errors import (
    DamagedArtifactError,
    GaborscopeError,
    InvalidInputError,
    NotFoundError,
)
from gaborscope.model.artifact import Artifact, read_artifact, write_artifact
from gaborscope.model.model import Model
from gaborscope.settings import Settings

DEFAULT_MODEL = "solitons"
BUNDLED = Path(__file__).parents[1] / "bundled"

_NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}"
_VERSION = r"[1-9][0-9]{0,8}"
_REFERENCE = re.compile(rf"({_NAME})(?::({_VERSION}))?")
# Writing a draft takes seconds.
_ABANDONED_SECONDS = 600


class Resolved(NamedTuple):
    """`warnings` say why the model is not the version in use, if it is not."""

    model: Model
    warnings: list[str]


class Store:
    def __init__(self, home: Path) -> None:
        self.folder = home / "models"
        self._loaded: dict[tuple[str, int], Model] = {}
        self._refused: dict[tuple[str, int], tuple[object, str]] = {}

    def names(self) -> list[str]:
        found = {path.name for root in (BUNDLED, self.folder) for path in root.glob("*")}
        return sorted(name for name in found if re.fullmatch(_NAME, name) and self.versions(name))

    def versions(self, name: str) -> dict[int, Path]:
        """Return the folder of each version, oldest first."""
        paths = (path for root in (BUNDLED, self.folder) for path in (root / name).glob("*"))
        return dict(sorted((int(p.name), p) for p in paths if re.fullmatch(_VERSION, p.name)))

    def in_use(self, name: str) -> int:
        """Return the version that a bare name means: the first, until another is chosen."""
        return self._choices(name)[0][0]

    def get(self, reference: str) -> Model:
        """Return the model NAME or NAME:VERSION."""
        return self.resolve(reference).model

    def resolve(self, reference: str) -> Resolved:
        """For a bare name, pass over damaged versions to the last good one that was in use."""
        match = _REFERENCE.fullmatch(reference)
        if match is None:
            raise self._unknown(reference)
        name = match[1]
        if match[2]:
            return Resolved(self._load(name, int(match[2])), [])
        versions, warnings = self._choices(name)
        faults: list[GaborscopeError] = []
        for version in versions:
            try:
                model = self._load(name, version)
            except (DamagedArtifactError, NotFoundError) as fault:
                faults.append(fault)
                continue
            if faults:
                warnings.append(f"{faults[0]} Meanwhile {name}:{version} answers instead.")
            return Resolved(model, warnings)
        raise faults[0] if self.versions(name) else self._unknown(reference)

    def use(self, reference: str) -> Model:
        """Make NAME:VERSION the version in use, if it loads."""
        if ":" not in reference:
            raise InvalidInputError(f"Say which version to use, as in {reference[:80]}:1.")
        model = self.get(reference)
        versions = dict.fromkeys([model.version, *self._choices(model.name)[0]])
        with self._scratch(model.name) as scratch:
            draft = Path(scratch, "in-use")
            draft.write_text("".join(f"{version}\n" for version in versions))
            _flush(draft)
            draft.replace(self.folder / model.name / "in-use")
        return model

    def add(self, name: str, artifact: Artifact, extras: Mapping[str, str] | None = None) -> Model:
        """Store the next version of `name`, with `extras` as text files beside its tables."""
        check_name(name)
        with self._scratch(name) as scratch:
            draft = Path(scratch, "version")
            draft.mkdir()
            write_artifact(artifact, draft)
            for file_name, text in (extras or {}).items():
                (draft / file_name).write_text(text, "utf-8")
            for path in draft.iterdir():
                _flush(path)
            return self.get(f"{name}:{self._claim_version(name, draft)}")

    def _choices(self, name: str) -> tuple[list[int], list[str]]:
        """Return the versions that have been in use, latest first, and any warning.

        Every request reads this, so that a running service follows `use` at once.
        """
        try:
            # Building a Path and a buffer would take longer than the reading.
            with FileIO(f"{self.folder}/{name}/in-use") as file:
                chosen, *earlier = map(int, file.readall().split())
        except (FileNotFoundError, NotADirectoryError):
            return [1], []
        except (OSError, ValueError):
            return [1], [
                f"The record of which version of {name} is in use cannot be read, so {name}:1 "
                f"answers. Run `gaborscope models use {name}:VERSION`."
            ]
        return [chosen, *earlier, 1], []

    def _load(self, name: str, version: int) -> Model:
        key = name, version
        if key in self._loaded:
            return self._loaded[key]
        folder = self.versions(name).get(version)
        if folder is None:
            raise self._unknown(f"{name}:{version}")
        # A damaged version is read again only when somebody has touched its files.
        stamp = _stamp(folder)
        refused_stamp, reason = self._refused.get(key, (None, ""))
        if stamp == refused_stamp:
            raise DamagedArtifactError(reason)
        try:
            self._loaded[key] = Model(name, version, read_artifact(folder))
        except DamagedArtifactError as error:
            self._refused[key] = stamp, str(error)
            raise
        return self._loaded[key]

    def _scratch(self, name: str) -> tempfile.TemporaryDirectory[str]:
        """Return a folder to write in before a rename, and clear those of killed commands."""
        (self.folder / name).mkdir(parents=True, exist_ok=True)
        for draft in self.folder.glob(".draft-*"):
            with suppress(OSError):
                if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                    shutil.rmtree(draft)
        return tempfile.TemporaryDirectory(dir=self.folder, prefix=".draft-")

    def _claim_version(self, name: str, draft: Path) -> int:
        """A rename onto a folder with files fails, so two trainings never share a version."""
        version = max(self.versions(name), default=0)
        while True:
            version += 1
            try:
                draft.rename(self.folder / name / str(version))
                return version
            except OSError as error:
                if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                    raise

    def _unknown(self, reference: str) -> NotFoundError:
        known = [f"{name}:{version}" for name in self.names() for version in self.versions(name)]
        return NotFoundError(
            f"There is no model {reference[:80]!r}. There are: {', '.join(known)}."
        )


def check_name(name: str) -> None:
    if not re.fullmatch(_NAME, name):
        raise InvalidInputError(
            f"{name!r} cannot name a model. Start with a letter or a digit, and use up to 64 "
            "letters, digits, dots, hyphens and underscores."
        )


def load_model(reference: str = DEFAULT_MODEL) -> Model:
    """Return the model NAME or NAME:VERSION. A bare name means the version in use."""
    model, warnings = Store(Settings().home).resolve(reference)
    for warning in warnings:
        warn(warning, stacklevel=2)
    return model


def _stamp(folder: Path) -> object:
    """Return something that changes when the files in a folder do."""
    with suppress(OSError):
        return {(s.st_ctime_ns, s.st_size) for s in map(Path.stat, folder.iterdir())}
    return object()


def _flush(path: Path) -> None:
    """Put a file on the disk before a rename publishes it, so that a power cut cannot empty it."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())
