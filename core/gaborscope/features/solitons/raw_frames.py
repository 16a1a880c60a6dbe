"""Refusing a camera's own frame that was sent as a finished image."""

from gaborscope.features.solitons.beams import is_beam
from gaborscope.features.solitons.exposure import Picture
from gaborscope.features.solitons.survey import Survey, may_be_raw
from gaborscope.features.status import FailedShot, Status
from gaborscope.images.shot import HOW_TO_DESCRIBE_FRAMES


def refuse_raw_frame(picture: Picture, survey: Survey, box: tuple[slice, slice]) -> None:
    """Fail the shot if what seems to be a cloud, in these rows and columns, is the probe beam."""
    if not may_be_raw(picture, survey):
        return
    if is_beam(picture.shot.frames[0][box], survey.samples, survey.base, survey.height):
        raise FailedShot(
            Status.UNFAMILIAR,
            "This is a raw camera frame, or several joined: its noise is that of light. Send the "
            f"frames atoms, light and dark together. {HOW_TO_DESCRIBE_FRAMES}",
        )
