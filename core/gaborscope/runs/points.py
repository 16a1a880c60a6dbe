"""The figures of the shots at one value of a variable."""

import math
from collections import Counter
from collections.abc import Sequence
from statistics import fmean, stdev

from gaborscope.conditions import Value, shown
from gaborscope.runs.outcomes import Outcome
from gaborscope.runs.results import Point


def point_of(
    value: Value,
    shots: Sequence[Outcome],
    classes: Sequence[str],
    positions: Sequence[float],
    followed: int,
) -> Point:
    """`positions` are those that are no strays, and `followed` counts their shots."""
    measured = [shot for shot in shots if shot.is_measured]
    labels = Counter(label for shot in measured for label in shot.labels)
    shares = [share_of(labels[name], labels.total()) for name in classes]
    figures = {
        "survival": share_of(sum(bool(shot.labels) for shot in measured), len(measured)),
        "count": _mean([len(shot.labels) for shot in measured]),
        "atoms": _mean([shot.atoms for shot in measured if shot.atoms]),
        "position": _mean(positions),
    }
    return Point(
        value=0.0 if isinstance(value, str) else value,
        text=shown(value),
        shots=len(measured),
        failed=len(shots) - len(measured),
        followed=followed,
        located=len(positions),
        shares=[share for share, _ in shares],
        share_errors=[error for _, error in shares],
        **{name: mean for name, (mean, _) in figures.items()},
        **{f"{name}_error": error for name, (_, error) in figures.items()},
    )


def share_of(hits: int, total: int) -> tuple[float, float]:
    """The error is half of Wilson's 68% interval, which is not 0 for none or all of the shots."""
    if not total:
        return 0.0, 0.0
    return hits / total, math.sqrt(hits * (total - hits) / total + 0.25) / (total + 1)


def _mean(values: Sequence[float]) -> tuple[float, float]:
    error = stdev(values) / math.sqrt(len(values)) if len(values) > 1 else 0.0
    return fmean(values or [0]), error
