"""What a feature is. Replies, sentences, plots and docs all draw on its one declaration."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Feature:
    """`meaning` is a noun phrase, such as "the dip's width". A pure number has no `unit`.

    One `of_measurement` says how well the others are known, and nothing about the cloud.
    """

    name: str
    unit: str
    meaning: str
    wording: Callable[[float], str] | None = None
    of_measurement: bool = False

    def describe(self, value: float) -> str:
        """Return a clause with no capital or full stop, such as "the dip's width is 4.1 px"."""
        if self.wording:
            return self.wording(value)
        # A comma opens an aside, which must be closed before the verb.
        subject = f"{self.meaning}," if ", " in self.meaning else self.meaning
        return f"{subject} is {value:.3g} {self.unit}".rstrip()


def check_known(names: Iterable[str], known: Collection[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"there is no feature named {unknown[0]}; choose from {', '.join(known)}")
