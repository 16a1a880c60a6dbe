"""The one way from a shot to its excitations. Each step is one function."""

from typing import NamedTuple

from gaborscope.features.candidates import Candidates, Judge
from gaborscope.features.geometry import Ellipse
from gaborscope.features.reading import CloudFigures
from gaborscope.features.solitons.atoms import figures_of
from gaborscope.features.solitons.checks import check_whole, warnings_about
from gaborscope.features.solitons.cloud import find_cloud
from gaborscope.features.solitons.crop import Crop, crop_cloud, in_proportion
from gaborscope.features.solitons.dips import find_dips
from gaborscope.features.solitons.excitation import Excitation, describe
from gaborscope.features.solitons.exposure import expose
from gaborscope.features.solitons.orientation import Axis, find_axis
from gaborscope.features.solitons.position_error import noise_of
from gaborscope.features.solitons.quads import Search
from gaborscope.features.solitons.square_pixels import in_callers_pixels, in_square_pixels
from gaborscope.images.shot import Shot


class Measurement(NamedTuple):
    crop: Crop
    upright: Crop
    candidates: Candidates
    excitations: tuple[Excitation, ...]
    warnings: tuple[str, ...]
    cloud: CloudFigures
    rims: tuple[Ellipse, ...]


def measure(shot: Shot, judge: Judge, search: Search) -> Measurement:
    """Return what the cloud holds, or raise FailedShot."""
    picture = expose(shot)
    cloud = find_cloud(picture)
    square = in_square_pixels(cloud, shot.pixel_aspect)
    axis = find_axis(square) if shot.angle is None else Axis(shot.angle)
    crop = crop_cloud(square, axis.angle)
    check_whole(picture, cloud, crop)
    upright = in_proportion(square, crop)
    places, rows = find_dips(upright)
    crop, upright = (in_callers_pixels(one, shot.pixel_aspect) for one in (crop, upright))
    candidates = Candidates(places, upright.view, rows, judge(rows))
    excitations = describe(candidates, crop, axis, search, noise_of(upright))
    warnings = warnings_about(picture, cloud, crop)
    figures = figures_of(picture, cloud, upright.ellipse, upright.view)
    rims = cloud.ellipse, *cloud.others
    return Measurement(crop, upright, candidates, excitations, warnings, figures, rims)
