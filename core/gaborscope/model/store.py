"""The models on this machine: those bundled with the package, and those under GABORSCOPE_HOME.

A version is the folder `models/NAME/VERSION`. It appears by one rename, and never changes.
The file `models/NAME/in-use` lists the versions that have been chosen, latest first. Without
it, a name means the lab's own version 1, or else the newest bundled one.
"""

import os
import re
import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from warnings import warn

from gaborscope.apparatus_files import ApparatusFolder
from gaborscope.drafts import DRAFT_PREFIX, draft_folder, publish, start_of_file
from gaborscope.errors import (
    DamagedArtifactError,
    GaborscopeError,
    InvalidInputError,
    NotFoundError,
)
from gaborscope.model.artifact import Artifact, read_artifact, write_artifact
from gaborscope.model.model import Model
from gaborscope.model.numbering import MODEL_FILES, Register
from gaborscope.settings import Settings

DEFAULT_MODEL = "solitons"
BUNDLED = Path(__file__).parents[1] / "bundled"

_NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}"
_VERSION = r"[1-9][0-9]{0,8}"
_REFERENCE = re.compile(rf"({_NAME})(?::({_VERSION}))?")
# Writing a draft takes seconds.
_ABANDONED_SECONDS = 600
# Room for ten thousand chosen versions.
_MOST_CHOICE_BYTES = 65_536


class Resolved(NamedTuple):
    """`warnings` say why the model is not the version in use, if it is not."""

    model: Model
    warnings: list[str]


class Store:
    def __init__(self, home: Path) -> None:
        self.folder = home / "models"
        self.register = Register(home)
        # Each model, or the reason for its refusal, with the stamp that its files then had.
        self._read: dict[tuple[str, int], tuple[object, Model | str]] = {}

    def names(self) -> list[str]:
        found = {path.name for root in (BUNDLED, self.folder) for path in root.glob("*")}
        return sorted(name for name in found if re.fullmatch(_NAME, name) and self.versions(name))

    def versions(self, name: str) -> dict[int, Path]:
        """Return the folder of each version, oldest first."""
        own = _versions_in(self.folder / name)
        bundled = _versions_in(BUNDLED / name)
        # The first release reserved only number 1, so any other that a lab holds stays the lab's.
        if 1 in bundled:
            own.pop(1, None)
        return dict(sorted((bundled | own).items()))

    def in_use(self, name: str) -> int:
        """Return the version that a bare name means."""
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
        if not (present := self.versions(name)):
            raise self._unknown(reference)
        if isinstance(faults[0], NotFoundError):
            raise DamagedArtifactError(
                f"The version in use, {name}:{versions[0]}, is gone. Restore it, or choose "
                f"another, as with `gaborscope models use {name}:{max(present)}`."
            )
        raise faults[0]

    def use(self, reference: str) -> Model:
        """Make NAME:VERSION the version in use, if it loads."""
        if ":" not in reference:
            raise InvalidInputError(f"Say which version to use, as in {reference[:80]}:1.")
        model = self.get(reference)
        self._choose(model.name, [model.version, *self._choices(model.name)[0]])
        return model

    def add(self, name: str, artifact: Artifact, extras: Mapping[str, str] | None = None) -> Model:
        """Store the next version of `name`, with `extras` as text files beside its tables."""
        check_name(name)
        self._clear_abandoned_drafts()
        # A lab that has deleted a name starts afresh, though under a new number.
        afresh = not (self.folder / name).exists() and not self.versions(name)
        first = self.register.next(name)
        with draft_folder(self.folder) as draft:
            write_artifact(artifact, draft)
            for file_name, text in (extras or {}).items():
                (draft / file_name).write_text(text, "utf-8")
            # Under a bundled name a lab's numbers start at 2, whether or not 1 was ever bundled.
            self.register.note(name, [1] if _bundled_numbers(BUNDLED, name) else [])
            self._note_numbers(name)
            version = self.register.claim(name)
            publish(draft, self.folder / name / str(version))
        if afresh and version == first > 1:
            self._choose(name, [version])
        return self._load(name, version)

    def _choose(self, name: str, versions: list[int]) -> None:
        with draft_folder(self.folder) as folder:
            draft = folder / "in-use"
            draft.write_text("".join(f"{version}\n" for version in dict.fromkeys(versions)))
            publish(draft, self.folder / name / "in-use")

    def _chosen(self, name: str) -> list[int]:
        """Every request reads this, so that a running service follows `use` at once."""
        if (content := start_of_file(f"{self.folder}/{name}/in-use", _MOST_CHOICE_BYTES)) is None:
            return []
        latest, *earlier = map(int, content.split())
        return [latest, *earlier]

    def _choices(self, name: str) -> tuple[list[int], list[str]]:
        """Return the versions to try, starting with the one in use, and any warning."""
        default = self._default(name)
        try:
            return [*self._chosen(name), default], []
        except (OSError, ValueError):
            return [default], [
                f"The record of which version of {name} is in use cannot be read, so "
                f"{name}:{default} answers. Run `gaborscope models use {name}:VERSION`."
            ]

    def _default(self, name: str) -> int:
        """A lab's own first version stays in use, also when its name is later bundled."""
        bundled = _bundled_numbers(BUNDLED, name)
        if not bundled or (1 not in bundled and os.access(f"{self.folder}/{name}/1", os.F_OK)):
            return 1
        return max(bundled)

    def _load(self, name: str, version: int) -> Model:
        """Read a version again whenever its files change, so that every process sees the same."""
        stamp = _stamp(f"{self.folder}/{name}/{version}")
        earlier_stamp, outcome = self._read.get((name, version), (None, None))
        if outcome is None or stamp != earlier_stamp:
            self._read.pop((name, version), None)
            folder = self.versions(name).get(version)
            if folder is None:
                raise self._unknown(f"{name}:{version}")
            try:
                outcome = self._read_model(name, version, folder)
            except DamagedArtifactError as error:
                outcome = str(error)
            if stamp or BUNDLED in folder.parents:
                self._read[name, version] = stamp, outcome
        if isinstance(outcome, str):
            raise DamagedArtifactError(outcome)
        return outcome

    def _read_model(self, name: str, version: int, folder: Path) -> Model:
        model = Model(name, version, read_artifact(folder))
        with suppress(OSError):  # a home that is read-only still answers
            self._note_numbers(name)
            if BUNDLED not in folder.parents:
                self.register.check(name, version, folder)
        return model

    def _note_numbers(self, name: str) -> None:
        """Folders that were copied in, or that the first release wrote, are not yet registered."""
        self.register.note(name, _versions_in(self.folder / name))
        with suppress(OSError, ValueError):
            self.register.note(name, self._chosen(name))

    def _clear_abandoned_drafts(self) -> None:
        for draft in self.folder.glob(f"{DRAFT_PREFIX}*"):
            with suppress(OSError):
                if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                    shutil.rmtree(draft)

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


def load_model(reference: str | None = None) -> Model:
    """Return the model NAME or NAME:VERSION. A bare name means the version in use.

    By default it is that of the apparatus named default, or else solitons.
    """
    home = Settings().home
    if reference is None:
        reference = ApparatusFolder(home).named(None).model or DEFAULT_MODEL
    model, warnings = Store(home).resolve(reference)
    for warning in warnings:
        warn(warning, stacklevel=2)
    return model


@lru_cache
def bundled_model(name: str) -> Model | None:
    """Return the newest bundled version of this model, whatever the lab has trained since."""
    newest = max(_bundled_numbers(BUNDLED, name), default=0)
    return Model(name, newest, read_artifact(BUNDLED / name / str(newest))) if newest else None


def _versions_in(folder: Path) -> dict[int, Path]:
    return {int(path.name): path for path in folder.glob("*") if re.fullmatch(_VERSION, path.name)}


@lru_cache
def _bundled_numbers(bundled: Path, name: str) -> frozenset[int]:
    return frozenset(_versions_in(bundled / name))


def _stamp(folder: str) -> object:
    """Return something that changes when a model's files do, or None if one is missing."""
    if not os.access(folder, os.F_OK):  # as for every bundled model, and quicker than an exception
        return None
    try:
        found = [os.stat(f"{folder}/{name}") for name in MODEL_FILES]  # noqa: PTH116
    except OSError:
        return None
    return [(file.st_ino, file.st_size, file.st_mtime_ns, file.st_ctime_ns) for file in found]
