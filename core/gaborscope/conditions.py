"""What a shot was taken under: its run, and the values of the experiment's variables."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Self

from gaborscope.errors import InvalidInputError

Value = float | str

# In a query, and wherever a variable's own name is taken.
PREFIX = "var."
MOST_VARIABLES = 2000
LONGEST_NAME, LONGEST_TEXT = 200, 500

_NUMBER = re.compile(r"[-+]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:e[-+]?[0-9]+)?", re.IGNORECASE)
_TRUTHS = {"false": 0.0, "true": 1.0}


@dataclass(frozen=True)
class Conditions:
    run: str = ""
    variables: Mapping[str, Value] = field(default_factory=dict)

    def under(self, given: "Conditions") -> "Conditions":
        """Return them with what the user has `given` in place of what the file says."""
        return Conditions(given.run or self.run, {**self.variables, **given.variables})

    @classmethod
    def of_query(cls, run: str, query: Mapping[str, str]) -> Self:
        """Take the names that start with `var.`. An empty value is none."""
        texts = {key[len(PREFIX) :]: text for key, text in query.items() if key.startswith(PREFIX)}
        if len(texts) > MOST_VARIABLES or not all(map(fits, texts, texts.values())):
            raise InvalidInputError(
                f"Write a variable as {PREFIX}hold_time=0.12, with a name of 1 to {LONGEST_NAME} "
                f"characters and a value of up to {LONGEST_TEXT}. A shot may have {MOST_VARIABLES}."
            )
        return cls(run, {name: value_of(text) for name, text in texts.items() if text.strip()})


NO_CONDITIONS = Conditions()


def fits(name: str, value: Value) -> bool:
    """Whether a variable is within the limits. One that a file holds is otherwise left out."""
    is_small = len(value) <= LONGEST_TEXT if isinstance(value, str) else math.isfinite(value)
    return is_small and 0 < len(name) <= LONGEST_NAME


def value_of(text: str) -> Value:
    """Return the number that text stands for, with a decimal point or comma, or else the text."""
    text = text.strip()
    signed = text.replace("−", "-")
    if _NUMBER.fullmatch(signed) and math.isfinite(number := float(signed.replace(",", "."))):
        return rounded(number)
    return _TRUTHS.get(text.lower(), text)


def rounded(number: float) -> float:
    """A scan's 0.30000000000000004 is the 0.3 that a person types."""
    return number if number.is_integer() else float(f"{number:.15g}")


def shown(value: Value) -> str:
    return value if isinstance(value, str) else repr(value).removesuffix(".0")


def column_of(name: str, taken: Collection[str]) -> str:
    """Return a variable's title in a table that has the columns `taken` besides."""
    return PREFIX + name if name in taken or name.startswith(PREFIX) else name
