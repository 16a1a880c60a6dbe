"""The models on this machine: those bundled with the package, and those under GABORSCOPE_HOME.

A version is the folder `models/NAME/VERSION`. It appears by one rename, and never changes.
"""

import errno
import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from gaborscope.errors import InvalidInputError, NotFoundError
from gaborscope.model.artifact import Artifact, read_artifact, write_artifact
from gaborscope.model.model import Model
from gaborscope.settings import Settings

DEFAULT_MODEL = "solitons"
BUNDLED = Path(__file__).parents[1] / "bundled"

_NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}"
_VERSION = r"[1-9][0-9]{0,8}"
_REFERENCE = re.compile(rf"({_NAME})(?::({_VERSION}))?")


class Store:
    def __init__(self, home: Path) -> None:
        self.folder = home / "models"
        self._loaded: dict[tuple[str, int], Model] = {}

    def names(self) -> list[str]:
        found = {path.name for root in (BUNDLED, self.folder) for path in root.glob("*")}
        return sorted(name for name in found if re.fullmatch(_NAME, name) and self.versions(name))

    def versions(self, name: str) -> dict[int, Path]:
        """Return the folder of each version, oldest first."""
        paths = (path for root in (BUNDLED, self.folder) for path in (root / name).glob("*"))
        return dict(sorted((int(p.name), p) for p in paths if re.fullmatch(_VERSION, p.name)))

    def in_use(self, name: str) -> int:
        """Return the version that a bare name means: the first, until another is chosen."""
        try:
            return int((self.folder / name / "in-use").read_bytes())
        except (OSError, ValueError):
            return 1

    def get(self, reference: str) -> Model:
        """Return the model NAME or NAME:VERSION."""
        match = _REFERENCE.fullmatch(reference)
        if match is None:
            raise self._unknown(reference)
        name, version = match[1], int(match[2] or self.in_use(match[1]))
        if (name, version) not in self._loaded:
            folder = self.versions(name).get(version)
            if folder is None:
                raise self._unknown(reference)
            self._loaded[name, version] = Model(name, version, read_artifact(folder))
        return self._loaded[name, version]

    def use(self, reference: str) -> Model:
        """Make NAME:VERSION the version in use, if it loads."""
        model = self.get(reference)
        folder = self.folder / model.name
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
            draft = Path(scratch, "in-use")
            draft.write_text(f"{model.version}\n")
            _flush(draft)
            draft.replace(folder / "in-use")
        return model

    def add(self, name: str, artifact: Artifact, extras: Mapping[str, str] | None = None) -> Model:
        """Store the next version of `name`, with `extras` as text files beside its tables."""
        check_name(name)
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.folder.parent, prefix=".draft-") as scratch:
            draft = Path(scratch, "version")
            draft.mkdir()
            write_artifact(artifact, draft)
            for file_name, text in (extras or {}).items():
                (draft / file_name).write_text(text, "utf-8")
            for path in draft.iterdir():
                _flush(path)
            return self.get(f"{name}:{self._claim_version(name, draft)}")

    def _claim_version(self, name: str, draft: Path) -> int:
        """A rename onto a folder with files fails, so two trainings never share a version."""
        (self.folder / name).mkdir(exist_ok=True)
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
    return Store(Settings().home).get(reference)


def _flush(path: Path) -> None:
    """Put a file on the disk before a rename publishes it, so that a power cut cannot empty it."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())
