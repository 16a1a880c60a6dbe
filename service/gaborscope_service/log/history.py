"""What drift follows in a version's latest shots, and how far each quantity may move."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from gaborscope.arrays import Floats, Plane
from gaborscope.features.geometry import PEAK
from gaborscope.features.status import MEASURED, Status
from gaborscope.model.model import Model
from gaborscope_service.log.changes import Quantity
from gaborscope_service.log.pixels import unpack_image
from gaborscope_service.log.queries import ShotFilter
from gaborscope_service.log.shots import ShotLog

HISTORY_SHOTS = 1000
# The median size of a normal number, in standard deviations.
_MEDIAN_SIZE = 0.6745

NOISE, FAILED = "cloud_noise", "failed_shots"

# Fractions. They lie above what a scan does that loses half its atoms: between its first half and
# its second, these three differ by 26%, 7% and 20%.
_NOISE_TOLERANCE, _RADIUS_TOLERANCE, _PEAK_TOLERANCE = 0.4, 0.1, 0.25
# A fraction. A blur of 3 px takes more than this from the depth of NIST's solitons.
_SHAPE_TOLERANCE = 0.15
# In percentage points.
_SHARE_TOLERANCE = 15.0
# The percentiles in training between which a feature of a whole image may move.
_FEATURE_TOLERANCE = [25, 75]


class PastShot(NamedTuple):
    """What is not known is NaN. `label` to `depth` are those of its likeliest excitation.

    `features` has a row an excitation, and `noise` is a share of the cloud's peak.
    """

    status: Status
    features: Floats
    label: str
    confidence: float
    width: float
    depth: float
    noise: float
    peak: float
    short_radius: float
    long_radius: float


# A logged shot never changes, and measuring a thousand images again would be most of the work.
_latest: dict[tuple[ShotLog, str], dict[int, PastShot]] = {}


def history_of(log: ShotLog, model: Model) -> list[PastShot]:
    """Return this version's shots among the model's latest, oldest first."""
    known, shots = _latest.get((log, model.name), {}), {}
    with log.opened() as database:
        rows = ShotFilter(model=model.name).rows(database, "id, version", HISTORY_SHOTS)
        for shot_id in (shot_id for _, shot_id, of in reversed(rows) if of == model.version):
            if shot_id in known:
                shots[shot_id] = known[shot_id]
                continue
            statement = "SELECT reply, features, image FROM shots WHERE id = ?"
            # There is no row if the shot has just been dropped.
            for reply, features, image in database.execute(statement, (shot_id,)):
                shots[shot_id] = _past_shot(model, reply, np.frombuffer(features), image)
    _latest[log, model.name] = shots
    return [*shots.values()]


def _past_shot(model: Model, reply: bytes, features: Floats, image: bytes) -> PastShot:
    # The first release logged no cloud and no confidence.
    answer, columns = json.loads(reply), len(model.feature_names)
    found: dict[str, Any] = max(
        answer["excitations"], key=lambda one: one.get("confidence", 0), default={}
    )
    cloud = {name: value or np.nan for name, value in answer.get("cloud", {}).items()}
    # Without a stripe the axis may be taken the other way round, so only sizes are compared.
    short, long = sorted(cloud.get(name, np.nan) for name in ("radius_x", "radius_y"))
    # A cloud is logged with this peak, whatever its own.
    peak = PEAK if model.recipe.finds_stripes else 1.0
    has_cloud = image and model.recipe.reads_clouds
    return PastShot(
        status=Status(answer["status"]),
        # A name and version can come to mean another recipe, if somebody replaces the folder.
        features=features[: 0 if len(features) % columns else None].reshape(-1, columns),
        label=found.get("label", answer["label"]),
        confidence=found.get("confidence") or np.nan,
        width=found.get("width") or np.nan,
        depth=found.get("depth") or np.nan,
        noise=_noise(unpack_image(image)) / peak if has_cloud else np.nan,
        peak=cloud.get("peak", np.nan),
        short_radius=short,
        long_radius=long,
    )


def _noise(image: Plane) -> float:
    """Return the scatter of the pixels in the middle, where no mask reaches.

    `noise_of` needs the image less its fitted cloud, which the log does not hold. A second
    difference along both axes is blind to the cloud and its stripes, and multiplies the scatter
    by 6. Every other pixel is left out, as turning an image makes neighbours alike.
    """
    rows, columns = (slice(side // 4, side - side // 4, 2) for side in image.shape[:2])
    differences = np.diff(np.diff(image[rows, columns], 2, axis=0), 2, axis=1)
    return float(np.median(np.abs(differences))) / _MEDIAN_SIZE / 6 if differences.size else np.nan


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
