"""A first look at a sparse overview: where a cloud seems to be, or what is there instead."""

import math
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from gaborscope.arrays import Floats
from gaborscope.features.geometry import Ellipse, View
from gaborscope.features.solitons.exposure import CameraFrames, Picture, may_be_counts
from gaborscope.features.solitons.planes import ranked_extreme, smoothed
from gaborscope.features.solitons.stale_rows import MOST_ROWS, too_many_rows
from gaborscope.features.status import FailedShot, Status
from gaborscope.images.shot import HOW_TO_DESCRIBE_FRAMES
from gaborscope.jit import compiled

# The outline at this share of the peak lies at 0.71 radii, so its spread is a radius over 2.82.
_OUTLINE, _RADIUS_PER_SPREAD = 0.35, 2.82
# The outline takes in what lies within these squared radii. The wide one crosses a gap.
_MARGIN, _WIDE_MARGIN = 1.5, 4.0
# A parabola's outline at this share is a fifth larger. One half larger has found more cloud.
_THIN_OUTLINE, _FURTHER_LOBE = 0.14, 1.5

NOT_ON_A_BACKGROUND = (
    "This is not a bright cloud on an even background. If it is a raw camera frame, "
    f"send it with its light and dark frames. {HOW_TO_DESCRIBE_FRAMES}"
)
_NOT_A_CONDENSATE = (
    "There is something in the image, but it is not shaped like one condensate in a harmonic "
    "trap. Check the trap, the probe's strength and the focus."
)


@dataclass(frozen=True)
class Survey:
    """The levels of a smoothed overview. Noise and fringes rise and fall alike; atoms only rise."""

    samples: Floats
    smooth: Floats
    base: float
    rise: float
    fall: float
    height: float


def take_survey(samples: Floats) -> Survey:
    # A few hundred samples give the levels. An odd stride does not keep to a few columns.
    ranked = np.sort(samples.ravel()[:: samples.size // 400 | 1])
    ranked = ranked[ranked.searchsorted(-math.inf, "right") : ranked.searchsorted(math.inf)]
    if len(ranked) < 16:
        raise FailedShot(
            Status.NO_LIGHT, "Nearly every pixel is missing or unlit. Check the probe beam."
        )
    base, median = float(ranked[len(ranked) // 5]), float(ranked[len(ranked) // 2])
    # Leaving out the extreme samples keeps a cluster of hot pixels from passing for the cloud.
    smooth = smoothed(
        samples, median, ranked_extreme(samples, -1.0, 7), ranked_extreme(samples, 1.0, 7)
    )
    top = float(smooth.max())
    return Survey(samples, smooth, base, top - median, median - float(smooth.min()), top - base)


def may_be_raw(picture: Picture, survey: Survey) -> bool:
    return len(picture.shot.frames) == 1 and may_be_counts(survey.samples, survey.height)


def likely_cloud(survey: Survey, step: int) -> Ellipse:
    """Return a first guess in the image's own pixels, of which the survey has every `step`-th."""
    guess = Ellipse(*_outline(survey.smooth, survey.base + _OUTLINE * survey.height, _MARGIN))
    # Beyond a barrier's gap or a black stripe, the cloud may go on and be much thinner.
    thin = max(_THIN_OUTLINE * survey.height, min(2 * survey.fall, _OUTLINE * survey.height))
    whole = Ellipse(*_outline(survey.smooth, survey.base + thin, _WIDE_MARGIN))
    if whole.radius(whole.long_axis) > _FURTHER_LOBE * guess.radius(whole.long_axis):
        guess = whole
    return guess.seen_from(View.upright(0.0, 0.0, 1 / step))


@compiled
def _outline(
    smooth: Floats, level: float, margin: float
) -> tuple[float, float, float, float, float]:
    """Return the ellipse of the patch above `level` that holds the highest sample.

    It grows outwards with a margin, so it crosses a deep stripe but leaves distant specks out.
    """
    points = np.empty((2, smooth.size))
    count, highest, x, y = 0, level, 0.0, 0.0
    for row in range(len(smooth)):
        for column in range(smooth.shape[1]):
            if smooth[row, column] > level:
                points[0, count], points[1, count] = column, row
                count += 1
                if smooth[row, column] > highest:
                    highest, x, y = smooth[row, column], float(column), float(row)
    xx, xy, yy, previous = 1 / 64, 0.0, 1 / 64, 0.0
    for _ in range(30):
        total = sum_x = sum_y = sum_xx = sum_xy = sum_yy = 0.0
        for i in range(count):
            dx, dy = points[0, i] - x, points[1, i] - y
            near = 1.0 if xx * dx * dx + 2 * xy * dx * dy + yy * dy * dy < margin else 0.0
            total, sum_x, sum_y = total + near, sum_x + near * dx, sum_y + near * dy
            sum_xx += near * dx * dx
            sum_xy += near * dx * dy
            sum_yy += near * dy * dy
        if total == previous or total == 0:
            break
        dx, dy, previous = sum_x / total, sum_y / total, total
        var_x, var_y = sum_xx / total - dx * dx + 0.1, sum_yy / total - dy * dy + 0.1
        covariance = sum_xy / total - dx * dy
        scale = (var_x * var_y - covariance * covariance) * _RADIUS_PER_SPREAD**2
        x, y, xx, xy, yy = x + dx, y + dy, var_y / scale, -covariance / scale, var_x / scale
    return x, y, xx, xy, yy


def hint_at_frames(picture: Picture, survey: Survey) -> str:
    """Return more for the message of a shot that failed, if it might be a camera's own frame."""
    if not may_be_raw(picture, survey):
        return ""
    return f" A raw camera frame needs its light and dark frames. {HOW_TO_DESCRIBE_FRAMES}"


def fail_without_cloud(picture: Picture, survey: Survey) -> NoReturn:
    if np.count_nonzero(picture.lost) > MOST_ROWS:
        raise too_many_rows()
    frames = isinstance(picture, CameraFrames)
    span = 2 * (survey.rise + survey.fall)
    scatter = np.nanstd(survey.samples.clip(survey.base - span, survey.base + span))
    # Smoothing leaves a third of white noise, and most of anything larger.
    structured = survey.smooth.std() > 0.6 * scatter
    shadow = survey.fall > max(1.7 * survey.rise, 2 * scatter)
    if frames and shadow:
        raise FailedShot(
            Status.SWAPPED_FRAMES,
            "The cloud's shadow is in the light frame. Send them in the order atoms, light, dark.",
        )
    if survey.rise > max(2.5 * survey.fall, 2 * scatter):
        raise FailedShot(Status.UNFAMILIAR, _NOT_A_CONDENSATE + hint_at_frames(picture, survey))
    is_counts = survey.base > 0
    if not frames and (shadow or (structured and is_counts)):
        raise FailedShot(Status.UNFAMILIAR, NOT_ON_A_BACKGROUND)
    raise FailedShot(
        Status.NO_ATOMS,
        "No cloud stands out from the background. Check the trap's loading, the probe's "
        "frequency, and that the atoms are in the camera's view." + hint_at_frames(picture, survey),
    )
