"""From a shot to its excitations: expose, find the cloud, turn it upright, count and measure."""

import numpy as np

from gaborscope.arrays import Plane
from gaborscope.features.reading import Reading
from gaborscope.features.solitons.catalogue import CATALOGUE
from gaborscope.features.solitons.cloud import Cloud, box_around, find_cloud
from gaborscope.features.solitons.crop import Crop, crop_cloud
from gaborscope.features.solitons.detection import find_excitations
from gaborscope.features.solitons.excitation import Excitation
from gaborscope.features.solitons.exposure import CameraFrames, Picture, expose
from gaborscope.features.solitons.geometry import COLUMNS, wrapped
from gaborscope.features.solitons.hat import Hats, Profiles
from gaborscope.features.solitons.orientation import crosses_an_axis, first_angle, stripe_angle
from gaborscope.features.solitons.quads import Search, quad_transform
from gaborscope.features.solitons.stripes import Stripes
from gaborscope.features.solitons.survey import NOT_ON_A_BACKGROUND
from gaborscope.features.status import FailedShot, Status
from gaborscope.images.shot import Shot

_MOST_MISSING = 0.015
_FRINGES = (
    "Strong fringes cross the cloud and could hide a faint excitation. "
    "Take the light frame sooner after the atoms frame, or damp the optics' vibration."
)


def read_excitations(shot: Shot, kept: tuple[str, ...], search: Search) -> Reading:
    try:
        # Missing, unlit and overflowing pixels become NaN, which every step allows for.
        with np.errstate(all="ignore"):
            picture = expose(shot)
            crop, excitations = measure(picture, search)
    except FailedShot as failure:
        return Reading(shot.shape, failure.status, str(failure), angle=shot.angle or 0.0)
    getters = [CATALOGUE[name][1] for name in kept]
    rows = tuple(
        np.array([get(excitation) for get in getters], float) for excitation in excitations
    )
    status, message = _count(len(rows))
    warnings = (*picture.warnings, *([_FRINGES] if crop.fringes.remaining > 0.08 else []))
    return Reading(
        shot.shape, status, message, rows, excitations, crop.pixels, crop.angle, warnings
    )


def _count(count: int) -> tuple[Status, str]:
    if count == 0:
        return Status.NO_EXCITATION, (
            "The cloud has no dip that stands out from its own lumps, noise and fringes. "
            "If you expected one, check the imprinting pulse and the hold time."
        )
    if count > 1:
        return Status.SEVERAL, f"The cloud holds {count} excitations. Each is in `excitations`."
    return Status.OK, ""


def measure(picture: Picture, search: Search) -> tuple[Crop, tuple[Excitation, ...]]:
    """Return the crop and its excitations from left to right, or raise FailedShot."""
    shot = picture.shot
    cloud = find_cloud(picture)
    angle = first_angle(cloud, shot.shape) if shot.angle is None else shot.angle
    crop = crop_cloud(cloud, angle, shot.shape)
    _check_whole(picture, cloud, crop)
    stripes = Stripes(crop)
    if shot.angle is None:
        angle = stripe_angle(cloud, crop, stripes, shot.shape)
    if angle != crop.angle:
        turned = crop_cloud(cloud, angle, shot.shape)
        caution = _caution(cloud, crop, stripes, angle)
        if excitations := _excitations(turned, stripes, caution, search):
            return turned, excitations
    return crop, _excitations(crop, stripes, 1.0, search)


def _caution(cloud: Cloud, crop: Crop, stripes: Stripes, angle: float) -> float:
    """The best of thirty directions is deeper by chance than one chosen beforehand."""
    if abs(wrapped(angle - crop.angle)) < 6:
        return 1.0
    # A stripe that crosses neither axis of the cloud is most likely a fringe.
    return 1.3 if crosses_an_axis(cloud, stripes, angle) else 2.2


def _excitations(
    crop: Crop, stripes: Stripes, caution: float, search: Search
) -> tuple[Excitation, ...]:
    profiles = Profiles.of(crop.pixels)
    found = find_excitations(crop, profiles, stripes, caution)
    responses = [
        quad_transform(_alone(crop.excess, hats, found), hats.whole.centre, search)
        for hats in found
    ]
    return tuple(Excitation(crop, profiles, *pair) for pair in zip(found, responses, strict=True))


def _check_whole(picture: Picture, cloud: Cloud, crop: Crop) -> None:
    if crop.missing > 0.6 and not isinstance(picture, CameraFrames):
        raise FailedShot(Status.UNFAMILIAR, NOT_ON_A_BACKGROUND)
    if crop.missing > _MOST_MISSING:
        raise FailedShot(
            Status.CLIPPED,
            f"About {crop.missing:.0%} of the cloud lies off the image or outside the probe beam. "
            "Widen the camera's region of interest, or centre it and the beam on the cloud.",
        )
    picture.check_core(*box_around(cloud.ellipse, 0.25, picture.shot.shape))


def _alone(residual: Plane, own: Hats, found: list[Hats]) -> Plane:
    """Fade the residual out half-way to each neighbour, so that the filter suits this dip."""
    for other in found:
        if other is not own:
            middle = (own.whole.centre + other.whole.centre) / 2
            side = 1 if own.whole.centre > middle else -1
            columns = np.arange(COLUMNS, dtype=np.float32)
            residual = residual * np.clip(0.5 + side * (columns - middle) / 6, 0, 1)
    return residual
