"""FITS images, scaled as their headers say. Row 0 is the first row stored.

Plain images are read here, as astropy takes many times longer to open a file than to convert its
pixels. Tile-compressed ones go to astropy.
"""

import math
import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Array
from gaborscope.images.budget import PixelBudget
from gaborscope.images.containers import StoredArray, check_entry_count, read_contents
from gaborscope.images.isolation import read_isolated

BLOCK = 2880
MOST_AXES = 8
MOST_CARDS = 100_000
_CARD = 80
_TYPES = {8: "u1", 16: ">i2", 32: ">i4", 64: ">i8", -32: ">f4", -64: ">f8"}
_VALUE = re.compile(rb"=\s*(?:'([^']*)'|([^\s/]+))")


class Unit(NamedTuple):
    """A header, and where its data starts."""

    cards: dict[bytes, bytes]
    start: int

    def text(self, keyword: str) -> str:
        found = _VALUE.match(self.cards.get(keyword.encode(), b""))
        return (found[1] or found[2] or b"").decode("latin-1").strip() if found else ""

    def number(self, keyword: str, default: float) -> float:
        return float(self.text(keyword).upper().replace("D", "E") or default)

    def shape(self, keyword: str = "NAXIS") -> tuple[int, ...]:
        axes = int(self.text(keyword))
        sides = [int(self.text(f"{keyword}{axis + 1}")) for axis in range(min(axes, MOST_AXES))]
        if len(sides) != axes or any(side < 0 for side in sides):
            raise ValueError("impossible shape")
        return tuple(reversed(sides))

    @property
    def is_compressed(self) -> bool:
        return self.text("ZIMAGE") == "T"

    @property
    def is_image(self) -> bool:
        return self.text("XTENSION") in ("", "IMAGE") or self.is_compressed

    @property
    def end(self) -> int:
        shape = self.shape()
        values = (math.prod(shape) if shape else 0) + abs(int(self.number("PCOUNT", 0)))
        return _padded(self.start + values * abs(int(self.text("BITPIX"))) // 8)


def read(data: bytes, select: str | None, budget: PixelBudget) -> Array:
    contents: dict[str, StoredArray] = {}
    for index, unit in enumerate(_units(data)):
        check_entry_count(index)
        if not unit.is_image:
            continue
        name = unit.text("EXTNAME") or (f"HDU{index}" if index else "PRIMARY")
        if name in contents:
            name = f"HDU{index}/{name}"
        if unit.is_compressed:
            load = partial(_decompressed, data, unit, index, budget)
            contents[name] = StoredArray(unit.shape("ZNAXIS"), load)
        else:
            contents[name] = StoredArray(unit.shape() or (0,), partial(_plain, data, unit, budget))
    return read_contents(contents, select, budget)


def _units(data: bytes) -> Iterator[Unit]:
    position = 0
    cards: dict[bytes, bytes] = {}
    for _ in range(MOST_CARDS):
        card = data[position : position + _CARD]
        if len(card) < _CARD:
            break
        position += _CARD
        if (keyword := card[:8].rstrip()) != b"END":
            cards.setdefault(keyword, card[8:])
            continue
        unit = Unit(cards, _padded(position))
        yield unit
        position, cards = unit.end, {}
        if not data.startswith(b"XTENSION", position):
            return
    raise ValueError("a header has no end")


def _padded(length: int) -> int:
    return length + -length % BLOCK


def _plain(data: bytes, unit: Unit, budget: PixelBudget) -> Array:
    shape = unit.shape() or (0,)
    dtype = _TYPES[int(unit.text("BITPIX"))]
    stored = np.frombuffer(data, dtype, math.prod(shape), unit.start).reshape(shape)
    return _scaled(stored, unit, budget)


def _decompressed(data: bytes, unit: Unit, index: int, budget: PixelBudget) -> Array:
    # The caller has spent these pixels already, so the child gets a budget of its own.
    own = PixelBudget(budget.limit, budget.limit_bytes)
    own.reserve(budget.reserved_bytes)
    stored = read_isolated("FITS", "fits_tiles:read", data, str(index), own)
    budget.reserve(stored.nbytes)
    return _scaled(stored, unit, budget)


def _scaled(stored: Array, unit: Unit, budget: PixelBudget) -> Array:
    scale, zero = unit.number("BSCALE", 1), unit.number("BZERO", 0)
    blank = None
    if stored.dtype.kind != "f" and unit.text("BLANK"):
        blank = stored == int(unit.text("BLANK"))
    if scale == 1 and (blank is None or not blank.any()):
        if zero == 0:
            return stored
        if stored.dtype.kind == "i" and zero == (sign_bit := 1 << (8 * stored.itemsize - 1)):
            # FITS has no unsigned types. This offset stands for one, and flips only the sign bit.
            budget.reserve(stored.nbytes)
            unsigned = stored.astype(f"=i{stored.itemsize}").view(f"=u{stored.itemsize}")
            unsigned ^= sign_bit
            return unsigned
    budget.reserve(stored.size * 9)  # a float, and the mask of blanks
    with np.errstate(all="ignore"):
        values = stored.astype(np.float64)
        values *= scale
        values += zero
    if blank is not None:
        values[blank] = np.nan
    return values
