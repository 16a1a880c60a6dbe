"""Oblong pixels: a cloud is measured in its true shape, and reported in the caller's pixels."""

from dataclasses import replace

from gaborscope.features.geometry import View
from gaborscope.features.solitons.cloud import Cloud
from gaborscope.features.solitons.crop import Crop


def in_square_pixels(cloud: Cloud, aspect: float) -> Cloud:
    """Return the cloud in units of a pixel's shorter side. `aspect` is its height over width."""
    if aspect == 1:
        return cloud
    squares = View.upright(0, 0, 1).seen_from(_callers_pixels(aspect))
    return replace(
        cloud, view=cloud.view.seen_from(squares), ellipse=cloud.ellipse.seen_from(squares)
    )


def in_callers_pixels(crop: Crop, aspect: float) -> Crop:
    return crop if aspect == 1 else replace(crop, view=crop.view.seen_from(_callers_pixels(aspect)))


def _callers_pixels(aspect: float) -> View:
    return View(0, 0, max(1 / aspect, 1), 0, 0, max(aspect, 1))
