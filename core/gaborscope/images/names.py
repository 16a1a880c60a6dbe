"""The one rule that names camera frames: in files, in containers, in uploads and on the page."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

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


def counting_order(name: str) -> list[tuple[int, str]]:
    """A sorting key that puts img_9 before img_10."""
    pieces = enumerate(re.split(r"0*([0-9]+)", name))
    return [(len(piece) if index % 2 else 0, piece) for index, piece in pieces]


def frame_words(name: str) -> Iterator[tuple[str, tuple[str, str]]]:
    """Yield each frame that a name mentions, with the text before and after that."""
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
