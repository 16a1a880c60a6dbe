"""An apparatus as a file: `GABORSCOPE_HOME/apparatus/NAME.toml`, or any other for a command."""

import os
import re
import tomllib
from difflib import get_close_matches
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from gaborscope.apparatus import (
    DEFAULT_APPARATUS,
    KEYS,
    NO_APPARATUS,
    Apparatus,
    TrapKeys,
)
from gaborscope.drafts import start_of_file
from gaborscope.errors import InvalidInputError, NotFoundError, first_fault

# Chooses no file, not even the default.
NONE = "none"

_NAME = re.compile(r"\w[\w.-]{0,63}")
# A file with every key and a comment on each is a fiftieth of this.
_MOST_BYTES = 65_536
_DECIMAL_COMMA = "Write a number bare, with a decimal point and nothing between its thousands."

Choice = str | PathLike[str] | None


class ApparatusFolder:
    def __init__(self, home: Path) -> None:
        self.folder = home / "apparatus"

    def names(self) -> list[str]:
        return sorted(p.stem for p in self.folder.glob("*.toml") if _NAME.fullmatch(p.stem))

    def named(self, name: str | None) -> Apparatus:
        """Read the file anew, so that an edit counts from the next shot. This takes no path."""
        if name == NONE:
            return NO_APPARATUS
        stem = name or DEFAULT_APPARATUS
        # Joining a Path would take as long as reading the file.
        if _NAME.fullmatch(stem) and (found := _read(f"{self.folder}{os.sep}{stem}.toml", stem)):
            return found
        if stem == DEFAULT_APPARATUS and not name:
            return NO_APPARATUS
        raise NotFoundError(
            f"There is no apparatus {stem[:80]!r}. Choose {' or '.join([*self.names(), NONE])}, "
            "or write NAME.toml in the folder `apparatus` of GABORSCOPE_HOME."
        )

    def chosen(self, choice: Choice) -> Apparatus:
        """Take a name, or from the caller's own machine a file."""
        if not choice:
            return self.named(None)
        if isinstance(choice, str) and _NAME.fullmatch(choice) and not choice.endswith(".toml"):
            return self.named(choice)
        if found := _read(os.fspath(choice), Path(choice).stem):
            return found
        raise NotFoundError(f"There is no apparatus file {os.fspath(choice)}.")

    def add(self, name: str, text: str) -> Path:
        path = self.folder / f"{name}.toml"
        if name == NONE or not _NAME.fullmatch(name) or path.exists():
            raise InvalidInputError(
                f"Cannot save it as {name[:80]!r}. Choose a name of letters and digits that no "
                "apparatus has yet."
            )
        self.folder.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
        return path


def _read(path: str, name: str) -> Apparatus | None:
    try:
        content = start_of_file(path, _MOST_BYTES + 1)
        return None if content is None else _parsed(content, name)
    except OSError as error:
        raise InvalidInputError(f"Cannot open {name}.toml: {error.strerror}.") from error


@lru_cache(maxsize=64)
def _parsed(content: bytes, name: str) -> Apparatus:
    if len(content) > _MOST_BYTES:
        raise InvalidInputError(f"{name}.toml is over {_MOST_BYTES:,} bytes: it is no apparatus.")
    try:
        text = "\n".join(content.decode("utf-8-sig").splitlines())
        fields = tomllib.loads(text)
        _check_keys(fields, KEYS, ())
        return Apparatus(**fields, name=name, from_file=frozenset(fields))
    except UnicodeDecodeError as error:
        line, fault = content.count(b"\n", 0, error.start) + 1, "Save the file as UTF-8."
    except tomllib.TOMLDecodeError as error:
        line, fault = _syntax_fault(text, str(error))
    except _WrongKey as error:
        line, fault = _line_of(text, error.args[0]), error.args[1]
    except ValidationError as error:
        first = error.errors()[0]
        place = tuple(part for part in first["loc"] if isinstance(part, str))
        line, fault = _line_of(text, place), first_fault([first | {"loc": place}])
    except RecursionError:
        line, fault = 1, "Its lists are nested too deeply."
    raise InvalidInputError(f"In {name}.toml, line {line}: {fault}")


class _WrongKey(Exception):
    """Its arguments are the key, after any table's name, and a sentence."""


def _check_keys(fields: dict[str, Any], known: tuple[str, ...], table: tuple[str, ...]) -> None:
    """Refuse what pydantic would word poorly, or would take for something that was not meant."""
    for key, value in fields.items():
        if key not in known:
            raise _WrongKey((*table, key), _about_unknown(key, known))
        if key == "trap" and isinstance(value, dict):
            _check_keys(value, tuple(TrapKeys.model_fields), (key,))
        elif isinstance(value, bool):
            raise _WrongKey((*table, key), f"`{key}` cannot be true or false.")
        elif key == "pixel_um" and isinstance(value, str):  # "1,5" would be a width and a height
            raise _WrongKey((key,), f"`{key}` is in quotes. {_DECIMAL_COMMA}")


def _about_unknown(key: str, known: tuple[str, ...]) -> str:
    if key in KEYS:
        return f"`{key}` belongs above [trap]."
    if key in TrapKeys.model_fields:
        return f"`{key}` belongs below a line [trap]."
    nearest = get_close_matches(key.lower(), known, n=1, cutoff=0.5)
    advice = f"Did you mean `{nearest[0]}`?" if nearest else f"The keys are {', '.join(known)}."
    return f"The key `{key[:40]}` is unknown. {advice}"


def _line_of(text: str, place: tuple[str, ...]) -> int:
    """Return the line of a key, or of its table if the key is missing. tomllib keeps no lines."""
    lines, found = text.split("\n"), 0
    for key in place:
        start = re.compile(rf"""[\s["']*(trap\.)?{re.escape(key)}["'\s]*[]=.]""")
        found = next((at for at in range(found, len(lines)) if start.match(lines[at])), found)
    return found + 1


def _syntax_fault(text: str, message: str) -> tuple[int, str]:
    lines = text.rstrip().split("\n")
    number = re.search(r"at line (\d+)", message)
    line = min(int(number[1]), len(lines)) if number else len(lines)
    written = lines[line - 1].partition("#")[0].strip(" ")
    if re.search(r"= *-?\d+[,.' ]\d", written):
        advice = _DECIMAL_COMMA
    elif not written.replace("\t", " ").isprintable():
        advice = "It holds an invisible character, as pasted text may. Type the line again."
    else:
        advice = 'Write key = value: a number with no unit, "text" in straight quotes, or a [list].'
    return line, f"`{written[:60]}` is not TOML ({message.rpartition(' (at')[0]}). {advice}"
