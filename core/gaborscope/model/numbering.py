"""Version numbers. In one home, a number only ever stands for one model.

Bundled versions are 1, from the first release, and those in RESERVED. A lab's own count up around
them. The register lies beside `models`, so that it outlasts whatever is deleted there. It holds the
empty files `NAME/VERSION` for a number that is taken, and `NAME/VERSION.DIGEST` for its model.
"""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gaborscope.errors import DamagedArtifactError

RESERVED = range(1001, 2000)
MODEL_FILES = "model.json", "tables.npz"


class Register:
    def __init__(self, home: Path) -> None:
        self._folder = home / "version-numbers"

    def note(self, name: str, versions: Iterable[int]) -> None:
        """Record numbers as taken, such as those from before the register was kept."""
        for version in versions:
            self._enter(name, str(version))

    def claim(self, name: str) -> int:
        """Take the next number. Only one process can create its file, so no two get the same."""
        (self._folder / name).mkdir(parents=True, exist_ok=True)
        while True:
            version = self.next(name)
            with suppress(FileExistsError):
                (self._folder / name / str(version)).touch(exist_ok=False)
                return version

    def check(self, name: str, version: int, folder: Path) -> None:
        """Refuse a model other than the first that was seen under this number."""
        contents = b"".join((folder / file_name).read_bytes() for file_name in MODEL_FILES)
        entry = f"{version}.{hashlib.sha256(contents).hexdigest()[:16]}"
        known = [path.name for path in (self._folder / name).glob(f"{version}.*")]
        if not known:
            self._enter(name, entry)
        elif entry not in known:
            raise DamagedArtifactError(
                f"The model {name}:{version} is refused: its files are not those that first had "
                f"this number. Restore them, or rename the folder to {self.next(name)}."
            )

    def next(self, name: str) -> int:
        entries = (path.name for path in (self._folder / name).glob("*"))
        taken = map(int, filter(str.isdecimal, entries))
        version = max((number for number in taken if number not in RESERVED), default=0) + 1
        return RESERVED.stop if version in RESERVED else version

    def _enter(self, name: str, entry: str) -> None:
        path = self._folder / name / entry
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
