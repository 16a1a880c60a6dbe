"""What a scan keeps of each shot."""

from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from typing import NamedTuple

from gaborscope.conditions import Value
from gaborscope.errors import InvalidInputError
from gaborscope.features.status import MEASURED, Status
from gaborscope.model.answers import ClassifiedExcitation, Prediction

_MOST_NAMED = 12
WHERE_FROM = (
    "Variables come from a labscript file's globals, the columns of a label file, or a query such "
    "as var.hold_time=0.12."
)


class Outcome(NamedTuple):
    """`labels` has each excitation's class. One that only a person saw has no position.

    `changed` has the variables that differ from the first shot's, with None for one that it lacks.
    """

    status: Status
    atoms: float
    angle: float
    labels: tuple[str, ...]
    positions: tuple[float, ...]
    positions_um: tuple[float, ...]
    changed: dict[str, Value | None]

    @property
    def is_measured(self) -> bool:
        return self.status in MEASURED


class Outcomes:
    """Of labscript's hundreds of globals, it keeps only those that change."""

    def __init__(self) -> None:
        self.shots: list[Outcome] = []
        self.runs: set[str] = set()
        self.models: set[str] = set()
        self.classes: dict[str, None] = {}
        self._first: dict[str, Value] = {}

    def add(
        self,
        answer: Prediction,
        real: Sequence[ClassifiedExcitation] | None = None,
        label: str | None = None,
    ) -> None:
        """After a correction, give the `real` excitations and the shot's `label`."""
        real = answer.excitations if real is None else real
        label = answer.label if label is None else label
        labels = tuple(found.label for found in real) or (label,) * bool(label)
        # A person may have labelled a shot that the model found unfamiliar.
        status = Status.OK if label else answer.status
        if label == Status.NO_EXCITATION:
            labels = ()
        if not self.shots:
            self._first = answer.variables
        own, first = answer.variables, self._first
        self.shots.append(
            Outcome(
                status,
                answer.cloud.atoms,
                answer.angle,
                labels,
                tuple(found.position for found in real),
                tuple(found.position_um for found in real),
                {name: own.get(name) for name in first | own if own.get(name) != first.get(name)},
            )
        )
        self.runs |= {answer.run} - {""}
        self.models.add(f"{answer.model}:{answer.version}")
        self.classes |= dict.fromkeys([*answer.probabilities, *labels])

    def values(self, name: str) -> list[Value | None]:
        """Return a variable's value in each shot."""
        return [shot.changed.get(name, self._first.get(name)) for shot in self.shots]

    def varying(self) -> list[str]:
        """Return the variables with several values. The likeliest to have been scanned is first."""
        ranks = {}
        for name in dict.fromkeys(name for shot in self.shots for name in shot.changed):
            counts = Counter(value for value in self.values(name) if value is not None)
            if len(counts) > 1:
                # A scan repeats its values, which a counter or a time of day does not.
                ranks[name] = max(counts.values()) == 1, -len(counts), name
        return sorted(ranks, key=ranks.__getitem__)

    def named(self, wanted: str, varying: list[str]) -> str:
        """Return the variable of that name, in any letter case if that is unambiguous."""
        known = [*dict.fromkeys([*varying, *self._first])]
        known += {name for shot in self.shots for name in shot.changed}.difference(known)
        alike = [name for name in known if _plain(name) == _plain(wanted)]
        if wanted in known or len(alike) == 1:
            return wanted if wanted in known else alike[0]
        choices = dict.fromkeys([*alike, *get_close_matches(wanted, known), *known])
        raise InvalidInputError(
            f"No shot has the variable `{wanted[:100]}`. "
            + (f"Choose from {', '.join([*choices][:_MOST_NAMED])}." if known else WHERE_FROM)
        )


def _plain(name: str) -> str:
    return name.casefold().replace(" ", "_")
