"""Which features of the latest shots have moved away from the training data.

One lab's shots cover only part of what a model was trained on, so comparing whole distributions
would always raise the alarm. What matters is values that the model has hardly seen.
"""

import numpy as np
from pydantic import Field

from gaborscope.arrays import Floats
from gaborscope.features.declaration import Feature
from gaborscope.model.artifact import PERCENTILES
from gaborscope.model.card import Record
from gaborscope.model.model import Model
from gaborscope_service.log.shots import ShotLog

RECENT_SHOTS = 200
FEWEST_SHOTS = 30
# Ten times the share of the training data that lies outside its own 1st to 99th percentile.
DRIFTED_SHARE = 0.2


class FeatureDrift(Record):
    name: str
    meaning: str
    unit: str
    drifted: bool
    outside: float = Field(description="The share of recent values outside `low` to `high`.")
    median: float = Field(description="Of the recent values.")
    training_median: float
    low: float = Field(description="The 1st percentile in training.")
    high: float = Field(description="The 99th percentile in training.")


class Drift(Record):
    model: str
    version: int
    shots: int = Field(description="How many of the latest shots this version measured.")
    drifted: bool
    message: str
    features: list[FeatureDrift] = Field(description="The furthest moved first.")


def measure_drift(log: ShotLog, model: Model) -> Drift:
    width = len(model.feature_names)
    logged = log.recent_features(model.name, model.version, RECENT_SHOTS)
    # A name and version can come to mean another recipe, if somebody replaces the folder.
    shots = [values.reshape(-1, width) for values in logged if len(values) % width == 0]
    features = _compare(np.concatenate(shots), model) if len(shots) >= FEWEST_SHOTS else []
    return Drift(
        model=model.name,
        version=model.version,
        shots=len(shots),
        drifted=any(feature.drifted for feature in features),
        message=_message(features, len(shots)),
        features=features,
    )


def _compare(rows: Floats, model: Model) -> list[FeatureDrift]:
    marks = model.artifact.percentiles[np.searchsorted(PERCENTILES, [1, 50, 99])]
    columns = zip(model.recipe.features, rows.T, marks.T, strict=True)
    features = [_feature_drift(*column) for column in columns if not column[0].of_measurement]
    return sorted(features, key=lambda feature: -feature.outside)


def _feature_drift(feature: Feature, values: Floats, marks: Floats) -> FeatureDrift:
    low, middle, high = marks.tolist()
    outside = float(np.mean((values < low) | (values > high)))
    return FeatureDrift(
        name=feature.name,
        meaning=feature.meaning,
        unit=feature.unit,
        drifted=outside >= DRIFTED_SHARE,
        outside=outside,
        median=float(np.median(values)),
        training_median=middle,
        low=low,
        high=high,
    )


def _message(features: list[FeatureDrift], shots: int) -> str:
    if not features:
        return f"Drift is judged from {FEWEST_SHOTS} measured shots on. This version has {shots}."
    worst = features[0]
    if not worst.drifted:
        return f"The latest {shots} shots lie within the range of the training data."
    usual = f"{worst.low:.3g} to {worst.high:.3g} {worst.unit}".rstrip()
    return (
        f"In {worst.outside:.0%} of the latest {shots} shots, {worst.meaning} lies outside its "
        f"range in training, {usual}. Check the apparatus, or correct some shots and train again."
    )
