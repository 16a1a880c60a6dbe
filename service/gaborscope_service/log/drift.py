"""What has moved in the latest shots: away from the training data, or from the lab's earlier shots.

One lab's shots cover only part of what a model was trained on, so comparing whole distributions
with training would always raise the alarm. There, what matters is values that it has hardly seen.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from gaborscope.arrays import Floats
from gaborscope.features.status import MEASURED
from gaborscope.model.artifact import PERCENTILES
from gaborscope.model.card import Record
from gaborscope.model.model import Model
from gaborscope_service.log.changes import FEWEST_SHOTS, RECENT_SHOTS, Quantity, likeliest_change
from gaborscope_service.log.history import FAILED, NOISE, PastShot, history_of, quantities_of, share
from gaborscope_service.log.shots import ShotLog

# Ten times the share of the training data that lies outside its own 1st to 99th percentile.
DRIFTED_SHARE = 0.2
# In %. These are too much for any lab: with more noise, a tenth of NIST's solitons are lost.
_LIMITS = {NOISE: 25.0, FAILED: 50.0}
# A cloud out of focus looks empty, and the few dips that survive are doubtful. A scan over six
# lifetimes still has a clear excitation in a sixth of its shots, and a hundred shots show that.
_CLEAR_CONFIDENCE, _MOST_UNCLEAR_PERCENT, _FEWEST_TO_BE_UNCLEAR = 0.95, 90.0, 100
_MOST_SENTENCES = 3


class FeatureDrift(Record):
    """A feature of the model, or a figure of the clouds or the answers, and its usual values."""

    name: str
    meaning: str
    unit: str
    drifted: bool
    against: Literal["training", "earlier", "limit"] = Field(
        description="What is usual: the training data, the lab's earlier shots, or a fixed limit."
    )
    outside: float = Field(
        description="The share of recent values outside `low` to `high`. Unless it is `against` "
        "training, each value is that of 30 shots together."
    )
    median: float = Field(description="Of the recent values. For a share of shots, that share.")
    training_median: float = Field(description="The same in training or earlier. 0 for a limit.")
    low: float = Field(description="The least usual value. In training, the 1st percentile.")
    high: float = Field(description="The greatest usual value. In training, the 99th percentile.")


class Drift(Record):
    model: str
    version: int
    shots: int = Field(description="How many of this version's latest shots were judged.")
    drifted: bool
    message: str
    features: list[FeatureDrift] = Field(description="Those that drifted first, then the furthest.")


class _Finding(NamedTuple):
    """`sentence` is what to say if it has drifted."""

    figures: FeatureDrift
    sentence: str


def measure_drift(log: ShotLog, model: Model) -> Drift:
    shots = history_of(log, model)
    findings = [*_findings(shots, model)] if len(shots) >= FEWEST_SHOTS else []
    # Of several findings on one quantity, the first that has drifted is listed.
    listed: dict[str, _Finding] = {}
    for finding in sorted(findings, key=_urgency):
        listed.setdefault(finding.figures.name, finding)
    moved = [finding for finding in listed.values() if finding.figures.drifted]
    recent = shots[-RECENT_SHOTS:]
    return Drift(
        model=model.name,
        version=model.version,
        shots=len(recent),
        drifted=bool(moved),
        message=_alarm(moved, recent) if moved else _all_clear(findings, len(recent)),
        features=[finding.figures for finding in listed.values()],
    )


def _findings(shots: list[PastShot], model: Model) -> Iterator[_Finding]:
    for quantity in quantities_of(shots, model):
        yield from _against_earlier(quantity)
        if quantity.name in _LIMITS:
            yield from _against_limit(quantity, _LIMITS[quantity.name], RECENT_SHOTS)
    measured = [shot for shot in shots if shot.status in MEASURED]
    if model.detector and len(measured) >= _FEWEST_TO_BE_UNCLEAR:
        unclear = [not shot.label or shot.confidence < _CLEAR_CONFIDENCE for shot in measured]
        quantity = share("unclear_shots", "the share of clouds with no clear excitation", unclear)
        yield from _against_limit(quantity, _MOST_UNCLEAR_PERCENT, len(measured))
    rows = [shot.features for shot in shots[-RECENT_SHOTS:] if len(shot.features)]
    if len(rows) >= FEWEST_SHOTS:
        found = _against_training(np.concatenate(rows), model)
        yield from sorted(found, key=lambda finding: -finding.figures.outside)


def _urgency(finding: _Finding) -> float:
    """Those that have drifted come first and keep their order, with causes before effects."""
    return -np.inf if finding.figures.drifted else -finding.figures.outside


def _against_earlier(quantity: Quantity) -> Iterator[_Finding]:
    if change := likeliest_change(quantity):
        usual = change.low, change.before, change.high
        figures = _figures(quantity, change.recent, usual, "earlier", change.is_real)
        levels = (_amount(level, quantity.unit) for level in (change.before, figures.median))
        went = "rose" if figures.median > change.before else "fell"
        sentence = f"About {change.shots_ago} shots ago, {quantity.meaning} {went} from "
        yield _Finding(figures, f"{sentence}{' to '.join(levels)}.")


def _against_limit(quantity: Quantity, limit: float, shots: int) -> Iterator[_Finding]:
    latest = quantity.values[-shots:]
    if len(known := latest[np.isfinite(latest)]) >= FEWEST_SHOTS:
        level, unit = quantity.level(known), quantity.unit
        yield _Finding(
            _figures(quantity, known, (0.0, 0.0, limit), "limit", level > limit),
            f"In the latest {len(known)} shots, {quantity.meaning} is {_amount(level, unit)}, "
            f"where it should be under {_amount(limit, unit)}.",
        )


def _figures(
    quantity: Quantity,
    recent: Floats,
    usual: tuple[float, float, float],
    against: Literal["training", "earlier", "limit"],
    drifted: bool,
) -> FeatureDrift:
    low, middle, high = usual
    values = recent if against == "training" else quantity.stretches(recent)
    return FeatureDrift(
        name=quantity.name,
        meaning=quantity.meaning,
        unit=quantity.unit,
        drifted=drifted,
        against=against,
        outside=float(np.mean((values < low) | (values > high))),
        median=quantity.level(recent),
        training_median=middle,
        low=max(low, 0) if quantity.is_share else low,
        high=min(high, 100) if quantity.is_share else high,
    )


def _against_training(rows: Floats, model: Model) -> Iterator[_Finding]:
    marks = model.artifact.percentiles[np.searchsorted(PERCENTILES, [1, 50, 99])].T.tolist()
    noun = "excitations" if model.detector else "images"
    for feature, values, usual in zip(model.recipe.features, rows.T, marks, strict=True):
        if feature.of_measurement:
            continue
        quantity = Quantity(feature.name, feature.meaning, feature.unit, values, 0.0)
        figures = _figures(quantity, values, usual, "training", drifted=False)
        figures.drifted = figures.outside >= DRIFTED_SHARE
        yield _Finding(
            figures,
            f"In {figures.outside:.0%} of the latest {noun}, {feature.meaning} lies outside its "
            f"range in training, {figures.low:.3g} to {_amount(figures.high, feature.unit)}.",
        )


def _amount(value: float, unit: str) -> str:
    rounded = f"{float(f'{value:.3g}'):g}"
    return f"{rounded}%" if unit == "%" else f"{rounded} {unit}".rstrip()


def _alarm(moved: list[_Finding], recent: list[PastShot]) -> str:
    sentences = [finding.sentence for finding in moved[:_MOST_SENTENCES]]
    failures = Counter(shot.status for shot in recent if shot.status not in MEASURED)
    if failures and any(figures.name == FAILED for figures, _ in moved):
        sentences.append(f"The commonest failure is {failures.most_common(1)[0][0]}.")
    if any(figures.against == "training" for figures, _ in moved):
        sentences.append("Check the apparatus, or correct some shots and train again.")
    else:
        sentences.append("Unless you meant this, check the focus, the light and the sequence.")
    return " ".join(sentences)


def _all_clear(findings: list[_Finding], shots: int) -> str:
    if not findings:
        return f"Drift is judged from {FEWEST_SHOTS} shots on. This version has {shots}."
    return f"Nothing has drifted in the latest {shots} shots."
