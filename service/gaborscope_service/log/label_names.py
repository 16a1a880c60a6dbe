"""Which labels a shot may be given. A slip of the keyboard must not start a class."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from unicodedata import normalize

from gaborscope.errors import InvalidInputError
from gaborscope.features.status import Status

_LONGEST = 64
# The likeness of two words, from 0 to 1. One letter added to a word of three gives 0.857.
_ALIKE = 0.85


def check_label(label: str, known: Sequence[str], is_new: bool) -> None:
    """Refuse a label that is not `known`, unless it is declared new and is unlike them all."""
    if label in known:
        return
    if near := next((name for name in known if _are_alike(label, name)), None):
        raise InvalidInputError(
            f"{label[:80]!r} is too like {near!r}. Give that, or for a class of your own "
            "a name that is clearly different."
        )
    if not is_new:
        raise InvalidInputError(
            f"There is no class {label[:80]!r}. Give one of {', '.join(known)}, or an empty label "
            'to undo. To start a class of your own, add "new": true.'
        )
    if "_".join(_words(label)) in set(Status):
        raise InvalidInputError(f"{label[:80]!r} is a status. Give the class another name.")
    if len(label) > _LONGEST or not label.isprintable() or label != label.strip():
        raise InvalidInputError(
            f"A class's name has up to {_LONGEST} printable characters, and no space at its ends."
        )


def _are_alike(one: str, other: str) -> bool:
    """Case and punctuation do not count. Numbers do, so `ring 1` and `ring 2` are two classes."""
    words, others = _words(one), _words(other)
    if words and "".join(words) == "".join(others):
        return True
    return len(words) == len(others) > 0 and all(
        a == b or (a.isalpha() and SequenceMatcher(None, a, b).ratio() > _ALIKE)
        for a, b in zip(words, others, strict=True)
    )


def _words(name: str) -> list[str]:
    """A sign is a word too, so `vortex+` and `vortex-` differ. A hyphen between words is not."""
    text = normalize("NFKC", name[: 2 * _LONGEST]).casefold()
    return re.findall(r"[^\W\d_]+|\d+|[^\w\s.-]|(?<!\w)-|-(?!\w)", text)
