"""A run's shots against one variable."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from gaborscope.arrays import Array
from gaborscope.conditions import Value
from gaborscope.features.status import Status
from gaborscope.runs.lifetime import NO_DECAY, Tally, fit_lifetime
from gaborscope.runs.oscillation import follow
from gaborscope.runs.outcomes import WHERE_FROM, Outcome, Outcomes
from gaborscope.runs.points import point_of
from gaborscope.runs.results import Oscillation, Point, Scan, Survival
from gaborscope.runs.track import Sightings

Groups = dict[Value, list[Outcome]]
# The fits' results are scaled by the variable's range, and must stay finite.
_WIDEST_SPAN = 1e100


def scan_of(outcomes: Outcomes, against: str = "") -> Scan:
    """Without `against`, take the variable that is likeliest to have been scanned."""
    varying = outcomes.varying()
    against = outcomes.named(against, varying) if against else next(iter(varying), "")
    groups = _grouped(outcomes, against)
    shots = [(value, shot) for value, group in groups.items() for shot in group]
    in_um = _all_in_micrometres([shot for _, shot in shots])
    owners = np.repeat(np.arange(len(shots)), [len(shot.positions) for _, shot in shots])
    positions = np.array([x for _, s in shots for x in (s.positions_um if in_um else s.positions)])
    positions *= _senses(np.array([shot.angle for _, shot in shots])[owners])

    no_fit = _why_no_fit(groups)
    oscillation, followed = Oscillation(message=no_fit), np.ones(len(owners), bool)
    if not no_fit:
        values = np.array([value for value, _ in shots])
        start, span = float(values[0]), float(values[-1] - values[0])
        seen = Sightings((values[owners] - start) / span, positions, owners)
        oscillation, followed = follow(seen, start, span)
    points = [*_points(groups, [*outcomes.classes], owners[followed], positions[followed])]
    return Scan(
        runs=sorted(outcomes.runs),
        against=against,
        variables=varying,
        models=sorted(outcomes.models),
        unit="um" if in_um else "pixels",
        shots=len(outcomes.shots),
        warnings=[*_warnings(outcomes, against, varying)],
        classes=[*outcomes.classes],
        points=points,
        oscillation=oscillation,
        survival=Survival(message=no_fit) if no_fit else _survival(points, oscillation.found),
    )


def _grouped(outcomes: Outcomes, against: str) -> Groups:
    """Numbers come first, in rising order. The order in which the shots came leaves no trace."""
    groups: Groups = defaultdict(list)
    for value, shot in zip(outcomes.values(against), outcomes.shots, strict=True):
        if value is not None and shot.status is not Status.UNREADABLE:
            groups[value].append(shot)
    return {
        value: sorted(groups[value], key=lambda shot: shot.positions)
        for value in sorted(groups, key=lambda value: (isinstance(value, str), value))
    }


def _all_in_micrometres(shots: list[Outcome]) -> bool:
    lengths = [um for s in shots for x, um in zip(s.positions, s.positions_um, strict=True) if x]
    return bool(lengths) and all(lengths)


def _senses(degrees: Array) -> Array:
    """Return -1 for the few whose axis was found the other way round, as -89 degrees is to 89."""
    turns = np.radians(degrees)
    axis = np.angle(np.exp(2j * turns).sum()) / 2
    senses = np.where(np.cos(turns - axis) < 0, -1, 1)
    return senses if senses.sum() >= 0 else -senses


def _why_no_fit(groups: Groups) -> str:
    if texts := [value for value in groups if isinstance(value, str)]:
        return (
            f"A fit needs numbers, and the value {texts[0][:40]!r} is text. "
            "Write numbers with no unit, and with no mark between their thousands."
        )
    if len(groups) < 2:
        return f"A fit needs a variable that has several values. {WHERE_FROM}"
    first, *_, last = map(float, groups)
    is_usable = 1 / _WIDEST_SPAN < last - first < _WIDEST_SPAN
    return "" if is_usable else "The variable's range is too extreme to fit."


def _points(groups: Groups, classes: list[str], owners: Array, positions: Array) -> Iterator[Point]:
    """`owners` and `positions` are of the excitations that are no strays."""
    first = 0
    for value, shots in groups.items():
        own = slice(*np.searchsorted(owners, [first, first + len(shots)]))
        unplaced = sum(bool(shot.labels) and not shot.positions for shot in shots)
        followed = len(set(owners[own])) + unplaced
        yield point_of(value, shots, classes, positions[own].tolist(), followed)
        first += len(shots)


def _survival(points: list[Point], oscillates: bool) -> Survival:
    rows = [(one.value, one.shots, one.followed, one.survival) for one in points if one.shots]
    if len(rows) < 2:
        return Survival(message="Too few shots could be measured.")
    values, shots, followed, shares = np.array(rows).T
    start, span = float(values[0]), float(np.ptp(values))
    tally = Tally((values - start) / span, shots, followed)
    # With no oscillation the track is less sure, and leaving it must not pass for a decay.
    if not oscillates and not tally._replace(alive=np.round(shares * shots)).decay():
        return Survival(message=NO_DECAY)
    return fit_lifetime(tally, start, span)


def _warnings(outcomes: Outcomes, against: str, varying: list[str]) -> Iterator[str]:
    values = outcomes.values(against)
    failed = Counter(shot.status for shot in outcomes.shots if not shot.is_measured)
    if failed:
        counts = ", ".join(f"{count:,} {status}" for status, count in failed.most_common())
        yield f"Failed shots count in no figure: {counts}."
    lacking = sum(v is None and s.is_measured for v, s in zip(values, outcomes.shots, strict=True))
    if lacking and against:
        yield f"{lacking:,} of the shots have no `{against}`, and are left out."
    for name in varying:
        others = outcomes.values(name)
        # One that is new in every shot, such as a counter, says nothing of the experiment.
        if len({*values}) < len({*zip(values, others, strict=True)}) and _repeats(others):
            yield f"Shots with different values of `{name}` are taken together."
    for kind, found in ("runs", outcomes.runs), ("models", outcomes.models):
        if len(found) > 1:
            yield f"The shots of {len(found)} {kind} are taken together."


def _repeats(values: list[Value | None]) -> bool:
    counts = Counter(value for value in values if value is not None)
    return counts.total() > len(counts)
