"""What drift follows from shot to shot, and how far each may move."""

from collections.abc import Iterator

import numpy as np

from gaborscope.arrays import Floats
from gaborscope.features.status import MEASURED, Status
from gaborscope.model.model import Model
from gaborscope_service.log.changes import Quantity
from gaborscope_service.log.history import PastShot

NOISE, FAILED = "cloud_noise", "failed_shots"

# Fractions. Halving the atoms over a scan moves its halves apart by 26%, 7% and 20%.
_NOISE_TOLERANCE, _RADIUS_TOLERANCE, _PEAK_TOLERANCE = 0.4, 0.1, 0.25
# A fraction. A blur of 3 px takes more than this from the depth of NIST's solitons.
_SHAPE_TOLERANCE = 0.15
# In percentage points.
_SHARE_TOLERANCE = 15.0
# The percentiles in training between which a feature of a whole image may move.
_FEATURE_TOLERANCE = [25, 75]


def quantities_of(shots: list[PastShot], model: Model) -> Iterator[Quantity]:
    """Yield causes before their effects, which is the order to report them in."""
    yield from _of_clouds(shots) if model.recipe.reads_clouds else _of_images(shots, model)
    failed = [shot.status not in MEASURED for shot in shots]
    yield share(FAILED, "the share of shots that fail or are unfamiliar", failed)
    if model.detector:
        empty = [s.status is Status.NO_EXCITATION if s.status in MEASURED else None for s in shots]
        meaning = "the share of clouds with no excitation"
        yield share("empty_shots", meaning, empty)._replace(is_scanned=True)
    for name in model.tables.names if model.tables.has_rivals else ():
        hits = [shot.label == name if shot.label else None for shot in shots]
        yield share(f"class_{name}", f"the share of {name}", hits)._replace(is_scanned=True)


def share(name: str, meaning: str, hits: list[bool] | list[bool | None]) -> Quantity:
    values = 100 * np.array(hits, float)
    return Quantity(name, meaning, "%", values, _SHARE_TOLERANCE, is_share=True)


def _of_clouds(shots: list[PastShot]) -> Iterator[Quantity]:
    """An excitation's features are left out, because most of them follow its position."""

    def column(field: str) -> Floats:
        return np.array([getattr(shot, field) for shot in shots])

    for name, meaning, unit, values, tolerance in [
        (NOISE, "the noise over the cloud's peak", "%", 100 * column("noise"), _NOISE_TOLERANCE),
        ("cloud_length", "the cloud's long radius", "px", column("long_radius"), _RADIUS_TOLERANCE),
        (
            "cloud_width",
            "the cloud's short radius",
            "px",
            column("short_radius"),
            _RADIUS_TOLERANCE,
        ),
        ("cloud_peak", "the cloud's peak", "", column("peak"), _PEAK_TOLERANCE),
    ]:
        yield Quantity(name, meaning, unit, values, tolerance, is_relative=True)
    width, depth = column("width"), column("depth")
    for name, meaning, unit, values in [
        ("excitation_width", "the excitations' width", "px", width),
        ("excitation_depth", "the excitations' depth", "", depth),
        # A blur moves both, so this shows it soonest.
        (
            "excitation_sharpness",
            "the excitations' depth over their width",
            "per px",
            depth / width,
        ),
    ]:
        yield Quantity(name, meaning, unit, values, _SHAPE_TOLERANCE, True, is_scanned=True)


def _of_images(shots: list[PastShot], model: Model) -> Iterator[Quantity]:
    missing = np.full(len(model.feature_names), np.nan)
    columns = np.transpose([s.features[0] if len(s.features) else missing for s in shots])
    spreads = np.ptp(model.artifact.percentiles[_FEATURE_TOLERANCE], axis=0).tolist()
    for feature, values, spread in zip(model.recipe.features, columns, spreads, strict=True):
        yield Quantity(feature.name, feature.meaning, feature.unit, values, spread)
