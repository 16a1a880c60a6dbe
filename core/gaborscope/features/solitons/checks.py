"""Whether the whole cloud can be seen, and what the caller should know about how well."""

from gaborscope.features.geometry import View
from gaborscope.features.solitons.cloud import Cloud, box_around
from gaborscope.features.solitons.crop import Crop
from gaborscope.features.solitons.exposure import CameraFrames, Picture
from gaborscope.features.solitons.raw_frames import check_shape
from gaborscope.features.solitons.survey import NOT_ON_A_BACKGROUND, hint_at_frames
from gaborscope.features.status import FailedShot, Status

# Shares of the fitted cloud's atoms. With most of them off the image, it is no cloud at all.
_MOST_MISSING, _MOSTLY_MISSING = 0.015, 0.6
# In radii: the middle of the cloud, where it would saturate first.
_CORE = 0.25
# In optical depth: about a fifth of the depth of NIST's usual soliton.
_TROUBLING_FRINGES = 0.08


def check_whole(picture: Picture, cloud: Cloud, crop: Crop) -> None:
    if crop.missing > _MOSTLY_MISSING and not isinstance(picture, CameraFrames):
        raise FailedShot(Status.UNFAMILIAR, NOT_ON_A_BACKGROUND)
    if crop.missing > _MOST_MISSING:
        region = ", beyond `region`" if picture.shot.apparatus.region else ""
        raise FailedShot(
            Status.CLIPPED,
            f"About {crop.missing:.0%} of the cloud lies off the image{region} or outside the "
            "probe beam. Widen the camera's region of interest, or centre it and the beam on the "
            "cloud." + hint_at_frames(picture, cloud.survey),
        )
    frame = View.upright(*picture.shot.origin, 1)
    picture.check_core(*box_around(cloud.ellipse.seen_from(frame), _CORE, picture.shot.shape))
    check_shape(cloud.plane, cloud.ellipse.seen_from(cloud.view), cloud.odds_of_beam)


def warnings_about(picture: Picture, cloud: Cloud, crop: Crop) -> tuple[str, ...]:
    warnings = [*picture.warnings]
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
