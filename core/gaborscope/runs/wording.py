"""A scan's results in words and as a table."""

import math
from collections.abc import Iterator

from gaborscope.runs.results import Scan

_RATES = {"s": "Hz", "ms": "kHz", "us": "MHz", "µs": "MHz"}
_COUNTS = "shots", "failed", "followed", "located"


def with_error(value: float, error: float, unit: str = "") -> str:
    """Round to the error's second digit."""
    places = 1 - math.floor(math.log10(error)) if error > 0 else 3
    pair = (f"{round(number, places):.{max(places, 0)}f}" for number in (value, error))
    return f"{' ± '.join(pair)} {unit}".rstrip()


def length_unit(scan: Scan) -> str:
    return "µm" if scan.unit == "um" else scan.unit


def findings(scan: Scan, unit: str = "") -> dict[str, str]:
    """Return what the fits found, by name. `unit` is that of the variable, if the user knows it."""
    swing, decay, found = scan.oscillation, scan.survival, {}
    each = f"per {unit or f'unit of {scan.against}'}"
    if swing.found:
        rate = _RATES.get(unit, each)
        found["Frequency"] = with_error(swing.frequency, swing.frequency_error, rate)
        found["Amplitude"] = with_error(swing.amplitude, swing.amplitude_error, length_unit(scan))
        if swing.growth:
            name = "Growth" if swing.growth > 0 else "Damping"
            found[name] = with_error(abs(swing.growth), swing.growth_error, each)
    if decay.found:
        found["Lifetime"] = with_error(decay.lifetime, decay.lifetime_error, unit)
    return found


def remarks(scan: Scan) -> list[str]:
    """Say why a fit is missing, and what else a reader should know."""
    swing, decay = scan.oscillation, scan.survival
    of_fits = (
        swing.message if swing.found else f"No frequency. {swing.message}",
        decay.message if decay.found else f"No lifetime. {decay.message}",
    )
    return [*filter(None, of_fits), *scan.warnings]


def table_of(scan: Scan) -> Iterator[list[object]]:
    """Yield a header and a row for each value. What is not known is empty."""
    figures = ["survival", "count", "atoms", "position"]
    titles = [*figures[:-1], f"position_{scan.unit}", *(f"share_{name}" for name in scan.classes)]
    yield [scan.against, *_COUNTS, *(name + end for name in titles for end in ("", "_error"))]
    for point in scan.points:
        # The number of shots or excitations behind each figure.
        behind = [point.shots, point.shots, point.atoms, point.located]
        behind += [point.count] * len(scan.classes)
        pairs = [(getattr(point, name), getattr(point, f"{name}_error")) for name in figures]
        pairs += zip(point.shares, point.share_errors, strict=True)
        yield [
            point.value or point.text,
            *(getattr(point, name) for name in _COUNTS),
            *(
                cell if known else ""
                for pair, known in zip(pairs, behind, strict=True)
                for cell in pair
            ),
        ]
