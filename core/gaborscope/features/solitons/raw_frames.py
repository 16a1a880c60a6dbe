"""Telling a camera's own frame from a finished image.

The probe beam would pass for a cloud, and the cloud's shadow for an excitation. But the variance
of light goes as the light, while that of an optical depth D goes as 1 + exp(D).
"""

import numpy as np

from gaborscope.features.geometry import Ellipse, View
from gaborscope.features.solitons.counts import noise_growth
from gaborscope.features.solitons.exposure import Picture
from gaborscope.features.solitons.neighbours import within
from gaborscope.features.solitons.survey import Survey, may_be_raw
from gaborscope.features.status import FailedShot, Status
from gaborscope.images.shot import HOW_TO_DESCRIBE_FRAMES

# From the background to half the peak, an optical depth's variance triples only for a peak of 3.2.
# With a beam's wings, the growth of a peak of 1.8 is enough.
_GROWTH_OF_LIGHT, _GROWTH_WITH_WINGS = 3.0, 1.7
# At the rim of its Thomas-Fermi fit a Gaussian beam still has 0.07 of its height.
_WINGS = 0.06
# In radii.
_RIM, _BACKGROUND = (0.95, 1.1), 1.25


def growth_of_noise(picture: Picture, survey: Survey) -> float:
    if not may_be_raw(picture, survey):
        return 0.0
    return noise_growth(picture.shot.frames[0], picture.step, survey.base, survey.height)


def refuse_light(growth: float, has_wings: bool = False) -> None:
    if growth > (_GROWTH_WITH_WINGS if has_wings else _GROWTH_OF_LIGHT):
        raise FailedShot(
            Status.UNFAMILIAR,
            "This is a raw camera frame, or several joined: its noise is that of light. Send the "
            f"frames atoms, light and dark together. {HOW_TO_DESCRIBE_FRAMES}",
        )


def refuse_beam(growth: float, ellipse: Ellipse, picture: Picture, survey: Survey) -> None:
    """In dim light the camera's own noise hides some of the growth, but the fit shows a beam."""
    if growth > _GROWTH_WITH_WINGS:
        refuse_light(growth, _wings(ellipse, picture, survey) > _WINGS)


def _wings(ellipse: Ellipse, picture: Picture, survey: Survey) -> float:
    """Return how far a fitted cloud's rim lies above the background, as a share of its height."""
    ellipse = ellipse.seen_from(View.upright(*picture.shot.origin, picture.step))
    y, x = np.ogrid[: len(survey.smooth), : survey.smooth.shape[1]]
    rim = survey.smooth[within(ellipse, x, y, _RIM[1]) & ~within(ellipse, x, y, _RIM[0])]
    far = survey.smooth[~within(ellipse, x, y, _BACKGROUND)]
    return float(rim.mean() - far.mean()) / survey.height if rim.size and far.size else 0.0
