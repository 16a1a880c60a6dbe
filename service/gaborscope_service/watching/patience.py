"""How long to wait for more of a file that has stopped changing. Its writer may have paused."""

from collections.abc import Mapping
from pathlib import Path

from gaborscope.apparatus import Apparatus
from gaborscope.errors import GaborscopeError, NotRunError
from gaborscope.images.frames import FRAME_NAMES, frame_words, is_one_picture
from gaborscope_service.log.watched import SeenFile
from gaborscope_service.watching.arrivals import Arrival, has_numbered_frames
from gaborscope_service.watching.entries import Decoded, Found

# These only delay a doubtful shot. One that is logged too soon is replaced when the rest comes.
_NO_SHOT_SECONDS = 10.0
_SHORT_SHOT_SECONDS = 5.0

# These state their size, so that a part of one is never taken for a whole.
_SIZED_SUFFIXES = {".npy", ".npz", ".png", ".bmp", ".jpg", ".jpeg", ".pgm", ".sif", ".spe"}
_IMAGE_SUFFIXES = _SIZED_SUFFIXES | {".tif", ".tiff", ".fits", ".fit", ".h5", ".hdf5", ".mat"}


class Patience:
    """A file is expected to be as large as the last shot of its type and its width."""

    def __init__(self) -> None:
        self._shot_sizes: dict[str, dict[int, int]] = {}

    def note(self, path: Path, decoded: Decoded) -> None:
        sizes = self._shot_sizes.setdefault(path.suffix.lower(), {})
        sizes[decoded.values.shape[-1]] = decoded.content.shot_size

    def misses_shot(self, path: Path, error: GaborscopeError) -> bool:
        """Other files, such as notes, are not reported when they hold no image."""
        is_for_shots = path.suffix.lower() in _IMAGE_SUFFIXES | self._shot_sizes.keys()
        return is_for_shots and not isinstance(error, NotRunError)

    def is_lone_numbered_frame(self, arrival: Arrival, found: Found, apparatus: Apparatus) -> bool:
        if arrival.frames or not has_numbered_frames(apparatus):
            return False
        if isinstance(found, Decoded):
            return is_one_picture(found.values)
        return self.misses_shot(arrival.path, found)

    def seconds(
        self, arrival: Arrival, found: Found, seen: Mapping[Path, SeenFile], apparatus: Apparatus
    ) -> float:
        if isinstance(found, GaborscopeError):
            return 0.0 if isinstance(found, NotRunError) else _NO_SHOT_SECONDS
        if self.is_lone_numbered_frame(arrival, found, apparatus):
            return _NO_SHOT_SECONDS
        if stale := _frames_of_the_last_shot(arrival, seen):
            return _SHORT_SHOT_SECONDS if stale == {"dark"} else _NO_SHOT_SECONDS
        suffix, is_picture = arrival.path.suffix.lower(), is_one_picture(found.values)
        usual = self._shot_sizes.get(suffix, {}).get(found.values.shape[-1])
        if usual and found.content.shot_size >= usual:
            return 0.0
        if is_picture and any(frame_words(arrival.path.stem)):
            return _NO_SHOT_SECONDS
        can_grow = arrival.frames or suffix not in _SIZED_SUFFIXES
        lacks_dark = len(found.shots[0].frames) == 2 and "dark" in (apparatus.frames or FRAME_NAMES)
        return _SHORT_SHOT_SECONDS if can_grow and (usual or lacks_dark) else 0.0


def _frames_of_the_last_shot(arrival: Arrival, seen: Mapping[Path, SeenFile]) -> set[str]:
    """A camera that overwrites the same names does so one frame after the other."""
    if any(before.named_by != arrival.path.name for before in seen.values()):
        return set()
    frames = arrival.frames.items()
    return {role for role, path in frames if seen[path].stamp == arrival.stamps[path]}
