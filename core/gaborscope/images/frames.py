"""The one rule that names camera frames, and how named frames become one stack.

The rule holds for files in a folder, arrays in a container, parts of a request, and the page.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from gaborscope.arrays import Array, ColourImage, MarkedImage, pixel_aspect, with_pixel_aspect
from gaborscope.errors import AmbiguousImageError, UnreadableImageError
from gaborscope.images.budget import PixelBudget

FRAME_NAMES = ("atoms", "light", "dark")

_SPELLINGS = {
    "atoms": "atoms atom withatoms withatom probewithatoms pwa shadow",
    "light": "light probe flat bright beam reference ref noatoms noatom withoutatoms withoutatom "
    "probewithoutatoms pwoa",
    "dark": "dark background bg bkg nolight noprobe",
}
_ROLES = {word: role for role, words in _SPELLINGS.items() for word in words.split()}
_FILLER = re.compile(r"[\W_]|frames?|images?|img|field")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# Only the end of a name is searched, which bounds the time. A frame's name has a few words.
_LAST_CHARACTERS, _LAST_WORDS, _MOST_WORDS = 255, 16, 5


class NamedFrames(MarkedImage):
    """A view that marks the third axis from the end as frames, so it is never taken for shots."""


def role_of(name: str) -> str | None:
    """Return atoms, light or dark for a name such as `Probe_frame` that says nothing more."""
    return _ROLES.get(_FILLER.sub("", name.lower()))


def paired_frames(names: Sequence[str]) -> list[dict[str, int]]:
    """Return the index of each frame of each shot. Their names differ only in the frame's word."""
    shots: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for index, name in enumerate(names):
        for role, rest in frame_words(name):
            shots[rest].setdefault(role, index)
    whole: list[dict[str, int]] = []
    taken: set[int] = set()
    for frames in shots.values():
        if {"atoms", "light"} <= frames.keys() and taken.isdisjoint(frames.values()):
            whole.append({role: frames[role] for role in FRAME_NAMES if role in frames})
            taken.update(frames.values())
    return whole


def frame_words(name: str) -> Iterator[tuple[str, tuple[str, str]]]:
    """Yield each frame that a name mentions, with the text before and after that."""
    if role := role_of(name):
        yield role, ("", "")
        return
    words = [*_WORD.finditer(name, max(len(name) - _LAST_CHARACTERS, 0))][-_LAST_WORDS:]
    end = 0
    for index, first in enumerate(words):
        if first.start() < end:
            continue
        # The longest run of words wins, so that `no_atoms` is never atoms.
        for last in reversed(words[index : index + _MOST_WORDS]):
            if role := role_of(name[first.start() : last.end()]):
                end = last.end()
                yield role, (name[: first.start()], name[end:])
                break


def counting_order(name: str) -> list[tuple[int, str]]:
    """A sorting key that puts img_9 before img_10."""
    pieces = enumerate(re.split(r"0*([0-9]+)", name))
    return [(len(piece) if index % 2 else 0, piece) for index, piece in pieces]


def is_one_picture(values: Array) -> bool:
    return values.squeeze().ndim == 2 + isinstance(values, ColourImage)


def grey_or_colour(picture: Array) -> Array:
    """Drop the alpha of (..., H, W, channels), and keep one channel if all are equal."""
    first = picture[..., 0]
    if picture.shape[-1] < 3 or all(
        np.array_equal(first, picture[..., channel], equal_nan=True) for channel in (1, 2)
    ):
        return np.ascontiguousarray(first)
    return picture[..., :3].view(ColourImage)


def stack_frames(named: Mapping[str, Array], budget: PixelBudget | None = None) -> Array:
    """Stack named frames in the order atoms, light and, if it is there, dark.

    Frames of (H, W) give (frames, H, W). Stacks of (N, H, W) give (N, frames, H, W).
    """
    frames: dict[str, Array] = {}
    for name, frame in named.items():
        role = role_of(name)
        if role is None or role in frames:
            raise AmbiguousImageError(
                "Send one frame named atoms, one named light and, if there is one, one named dark."
            )
        frames[role] = _checked(role, frame)
    for role in ("atoms", "light"):
        if role not in frames:
            raise UnreadableImageError(
                f"The {role} frame is missing. Send both atoms and light, or one finished image."
            )
    if budget:
        widest = np.result_type(*frames.values()).itemsize
        budget.reserve(widest * sum(frame.size for frame in frames.values()))
    stack = _stacked({role: frames[role] for role in FRAME_NAMES if role in frames})
    return with_pixel_aspect(stack, pixel_aspect(frames["atoms"]))


def _checked(role: str, frame: Array) -> Array:
    if frame.size == 0:
        raise UnreadableImageError(
            f"The {role} frame is empty. Check that the camera delivered every frame of the shot."
        )
    if isinstance(frame, ColourImage):
        return np.asarray(frame.mean(axis=-1, dtype=np.float32))
    if frame.ndim not in (2, 3):
        raise UnreadableImageError(
            f"The {role} frame has the shape {frame.shape}. Send it as rows and columns."
        )
    return frame


def _stacked(frames: Mapping[str, Array]) -> Array:
    arrays = list(frames.values())
    if any(array.ndim == 2 for array in arrays):
        # Some cameras save a single frame as a stack of one.
        arrays = [array[0] if array.shape[:-2] == (1,) else array for array in arrays]
    if len({array.shape for array in arrays}) > 1:
        shapes = ", ".join(f"{role} {frame.shape}" for role, frame in frames.items())
        raise UnreadableImageError(f"The frames differ in shape: {shapes}. Send them in one size.")
    return np.stack(arrays, axis=-3)
