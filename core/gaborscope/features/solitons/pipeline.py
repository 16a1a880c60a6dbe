"""The one way from a shot to its excitations. Each step is one function."""

import math
from collections.abc import Callable

from gaborscope.arrays import Floats
from gaborscope.features.clouds.atoms import Depths, atoms_in
from gaborscope.features.clouds.depth import CameraFrames, OpticalDepth, optical_depth
from gaborscope.features.clouds.refusals import NOT_ON_A_BACKGROUND, check_shape, hint_at_frames
from gaborscope.features.reading import Candidates, CloudFigures, Judge, Reading
from gaborscope.features.solitons.cloud import FittedCloud, box_around, find_cloud
from gaborscope.features.solitons.crop import (
    Crop,
    crop_cloud,
    in_callers_pixels,
    in_proportion,
    in_square_pixels,
)
from gaborscope.features.solitons.dips import find_dips
from gaborscope.features.solitons.excitation import Excitation, describe
from gaborscope.features.solitons.orientation import Axis, find_axis
from gaborscope.features.solitons.position_error import noise_of
from gaborscope.features.solitons.quads import Search
from gaborscope.features.status import FailedShot, Status, status_of_count
from gaborscope.images.shot import Shot

# Shares of the fitted cloud's atoms. With most of them off the image, it is no cloud at all.
_MOST_MISSING, _MOSTLY_MISSING = 0.015, 0.6
# In radii: the middle of the cloud, where it would saturate first.
_MIDDLE = 0.25
# In optical depth: about a fifth of the depth of NIST's usual soliton.
_TROUBLING_FRINGES = 0.08


def measure(
    shot: Shot, judge: Judge, search: Search, features_of: Callable[[Excitation], Floats]
) -> Reading:
    """Return what the cloud holds, or raise FailedShot."""
    depth, aspect = optical_depth(shot), shot.pixel_aspect
    cloud = find_cloud(depth)
    square = in_square_pixels(cloud, aspect)
    axis = find_axis(square) if shot.angle is None else Axis(shot.angle)
    crop = crop_cloud(square, axis.angle)
    _check_whole(depth, cloud, crop)
    upright = in_proportion(square, crop)
    places, rows = find_dips(upright)
    crop, upright = in_callers_pixels(crop, aspect), in_callers_pixels(upright, aspect)
    candidates = Candidates(places, upright.view, rows, judge(rows))
    excitations = describe(candidates, crop, axis, search, noise_of(upright))
    return Reading(
        shot.shape,
        *status_of_count(len(excitations)),
        rows=tuple(map(features_of, excitations)),
        excitations=excitations,
        candidates=candidates,
        crop=crop,
        image=upright.image,
        angle=upright.angle,
        warnings=_warnings(depth, cloud, crop),
        cloud=_figures(depth, cloud, upright),
        rims=(cloud.ellipse, *cloud.others),
    )


def _check_whole(depth: OpticalDepth, cloud: FittedCloud, crop: Crop) -> None:
    if crop.missing > _MOSTLY_MISSING and not isinstance(depth, CameraFrames):
        raise FailedShot(Status.UNFAMILIAR, NOT_ON_A_BACKGROUND)
    if crop.missing > _MOST_MISSING:
        region = ", beyond `region`" if depth.shot.apparatus.region else ""
        raise FailedShot(
            Status.CLIPPED,
            f"About {crop.missing:.0%} of the cloud lies off the image{region} or outside the "
            "probe beam. Widen the camera's region of interest, or centre it and the beam on the "
            "cloud." + hint_at_frames(depth, cloud.coarse),
        )
    left, top = depth.shot.origin
    depth.check_middle(*box_around(cloud.ellipse.scaled(1, -left, -top), _MIDDLE, depth.shape))
    if cloud.odds_of_beam > -math.inf:
        check_shape(cloud.plane, cloud.ellipse.seen_from(cloud.view), cloud.odds_of_beam)


def _warnings(depth: OpticalDepth, cloud: FittedCloud, crop: Crop) -> tuple[str, ...]:
    warnings = [*depth.warnings]
    if cloud.others:
        places = " and ".join(f"x {other.x:.0f}, y {other.y:.0f}" for other in cloud.others)
        warnings.append(
            f"There are several clouds. The one with the most atoms was measured, at "
            f"x {cloud.ellipse.x:.0f}, y {cloud.ellipse.y:.0f}, and not what lies at {places}. "
            "Set `region` to choose one."
        )
    if cloud.stale_rows:
        warnings.append(
            f"Stale or missing rows cross the cloud ({cloud.stale_rows} in all), and were filled "
            "in from their neighbours. Check the camera's link for dropped packets."
        )
    if crop.fringes.remaining > _TROUBLING_FRINGES:
        warnings.append(
            "Strong fringes cross the cloud and could hide a faint excitation. "
            "Take the light frame sooner after the atoms frame, or damp the optics' vibration."
        )
    return tuple(warnings)


def _figures(depth: OpticalDepth, cloud: FittedCloud, upright: Crop) -> CloudFigures:
    coarse, rim, view = cloud.coarse, upright.ellipse, upright.view
    depths = Depths(cloud.plane, cloud.view, coarse.base, coarse.height, coarse.samples)
    peak = cloud.peak * coarse.height
    return CloudFigures(
        x=cloud.ellipse.x,
        y=cloud.ellipse.y,
        radius_x=rim.radius(0) * view.column_step,
        radius_y=rim.radius(90) * view.row_step,
        peak=peak if math.isfinite(peak) else 0.0,
        atoms=atoms_in(depth, depths, cloud.ellipse, cloud.others),
    )
