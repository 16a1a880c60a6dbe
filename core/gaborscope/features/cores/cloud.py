"""Finding a cloud of any shape: whatever rises from an even background."""

import math
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Array, Plane
from gaborscope.features.clouds.atoms import Depths, atoms_in
from gaborscope.features.clouds.coarse import CoarseImage, coarse_image, likely_cloud
from gaborscope.features.clouds.depth import OpticalDepth
from gaborscope.features.clouds.planes import edge_of, edge_spread, has_gaps, normalised, resample
from gaborscope.features.clouds.refusals import (
    CLEAR_RISE,
    NOT_ON_A_BACKGROUND,
    check_noise,
    check_shape,
    fail_without_cloud,
)
from gaborscope.features.cores.scales import blurred
from gaborscope.features.geometry import Ellipse, View
from gaborscope.features.reading import CloudFigures
from gaborscope.features.status import FailedShot, Status

# A larger cloud is averaged over blocks. This bounds the time, and the image in the log.
MOST_PIXELS = 512 * 512
# Shares of the peak: the cloud's outline, and the most that its background reaches.
_OUTLINE, _BACKGROUND = 0.3, 0.12
# The area above a tenth of the peak over that above half: 2.1 for a parabola, 3.3 for a beam.
_BEAM_WINGS = 2.8
# The space kept around the outline, as a share of its size. Less than half an image is cut out.
_MARGIN, _WORTH_CUTTING = 0.25, 0.5
# The image's edge may cut the outline along so many radii, which takes a twentieth of a disc.
_LONGEST_CUT = 1.5
# In pixels. The narrowest core needs this much cloud around it.
_SMALLEST_RADIUS = 6.0
# So many samples give the levels and the outline.
_SAMPLES = 2500


class OutlinedCloud(NamedTuple):
    """`image` is 0 on the background and 1 at the peak, and `view` places it in the caller's.

    `x`, `y` and `radius` are those of a disc like its outline, in the pixels of `image`. `aspect`
    is its breadth over its length. `top` is a box around its peak, in the shot's frames.
    `outline` is the ellipse with the same spread, in the caller's pixels.
    """

    image: Plane
    view: View
    x: float
    y: float
    radius: float
    aspect: float
    top: tuple[slice, slice]
    outline: Ellipse
    depths: Depths


def find_cloud(depth: OpticalDepth) -> OutlinedCloud:
    """Return the cloud, or fail the shot with what is there instead."""
    coarse = coarse_image(depth)
    base, height = _levels(depth, coarse)
    rows, columns = _box(coarse.smooth > base + _OUTLINE * height, depth)
    odds_of_beam = check_noise(depth, coarse, (rows, columns))
    # A box has the shape of a flat-topped beam, so shape counts only with a Gaussian's wings.
    wings, middle = (np.count_nonzero(coarse.smooth > base + at * height) for at in (0.1, 0.5))
    if wings > _BEAM_WINGS * middle:
        check_shape(normalised(coarse.smooth, base, height), likely_cloud(coarse), odds_of_beam)
    aspect = depth.shot.pixel_aspect
    pixels = (rows.stop - rows.start) * (columns.stop - columns.start) * max(aspect, 1 / aspect)
    values, view = depth.region(rows, columns, math.ceil(math.sqrt(pixels / MOST_PIXELS)))
    image, view = _with_square_pixels(_filled(normalised(values, base, height)), view, aspect)
    depths = Depths(image, view, base, height, coarse.samples)
    return _outlined(depths, View.upright(*depth.shot.origin, 1))


def figures_of(depth: OpticalDepth, cloud: OutlinedCloud, angle: float) -> CloudFigures:
    outline, shrink = cloud.outline, 1 - _OUTLINE ** (2 / 3)
    # A Thomas-Fermi cloud with this outline ends here, and a box sooner.
    rim = Ellipse(outline.x, outline.y, *(shrink * term for term in outline[2:]))
    radii = outline.radius(angle), outline.radius(angle + 90)
    atoms = atoms_in(depth, cloud.depths, rim)
    return CloudFigures(outline.x, outline.y, *radii, cloud.depths.unit, atoms)


def _levels(depth: OpticalDepth, coarse: CoarseImage) -> tuple[float, float]:
    """A box may fill most of the image, so the background is read along the image's edge."""
    edge = edge_of(coarse.samples)
    edge = np.sort(edge[np.isfinite(edge)])
    # Where the beam does not reach the edge, the cloud is small beside the rest.
    is_lit = len(edge) > sum(coarse.samples.shape)
    base = float(edge[len(edge) * 2 // 5]) if is_lit else coarse.base
    height = float(coarse.smooth.max()) - base
    if not height > CLEAR_RISE * max(base - float(coarse.smooth.min()), 0):
        fail_without_cloud(depth, coarse)
    # A probe beam that overfills the sensor is bright and uneven along the edge.
    if min(base, edge_spread(coarse.smooth[1:-1, 1:-1])) > _BACKGROUND * height:
        raise FailedShot(Status.UNFAMILIAR, NOT_ON_A_BACKGROUND)
    return base, height


def _box(inside: Array, depth: OpticalDepth) -> tuple[slice, slice]:
    """Return the rows and columns to measure. Cut out once, they are not cut again."""
    spans = []
    for axis, length in zip((1, 0), depth.shot.shape, strict=True):
        first, last = np.flatnonzero(inside.any(axis))[[0, -1]] * depth.step
        margin = int(_MARGIN * (last - first)) + 2 * depth.step + 8
        spans.append(slice(max(first - margin, 0), min(last + margin, length)))
    rows, columns = depth.shot.shape
    area = math.prod(span.stop - span.start for span in spans)
    if area > _WORTH_CUTTING * rows * columns and rows * columns <= MOST_PIXELS:
        return slice(0, rows), slice(0, columns)
    return spans[0], spans[1]


def _filled(image: Plane) -> Plane:
    """Give each missing pixel the mean of the known ones around it, from ever further away."""
    for reach in 1, 2, 4, 8, 16:
        if not has_gaps(image):
            return image
        known = image == image
        means = blurred(np.where(known, image, 0), reach) / blurred(known.astype(np.float32), reach)
        image = np.where(known, image, means)
    return np.nan_to_num(image)


def _with_square_pixels(image: Plane, view: View, aspect: float) -> tuple[Plane, View]:
    """`aspect` is a pixel's height over its width. A core is round only in square ones."""
    if aspect == 1:
        return image, view
    across, down = min(aspect, 1.0), min(1 / aspect, 1.0)
    rows, columns = int((len(image) - 1) / down), int((image.shape[1] - 1) / across)
    square = np.empty((rows, columns), np.float32)
    resample(image, (0.0, 0.0, across, 0.0, 0.0, down), square)
    return square, view._replace(column_x=view.column_x * across, row_y=view.row_y * down)


def _outlined(depths: Depths, frame: View) -> OutlinedCloud:
    """Take the levels again from this image alone, so that it reads the same from the log."""
    image, view, zero, unit, _ = depths
    step = max(min(math.isqrt(image.size // _SAMPLES), min(image.shape) // 16), 1)
    smooth = blurred(blurred(blurred(image, 1)[::step, ::step].copy(), 1), 1)
    ranked = np.sort(smooth, axis=None)
    low, peak = float(ranked[len(ranked) // 30]), float(ranked[-1 - len(ranked) // 400])
    base = float(ranked[ranked.searchsorted(low + _BACKGROUND * (peak - low)) // 2])
    inside = smooth > base + _OUTLINE * (peak - base)
    rows, columns = np.nonzero(inside)
    radius = math.sqrt(len(rows) / math.pi)
    _check_size(radius * step, int(edge_of(inside).sum()) * step, 2 * sum(image.shape))
    points = np.array([columns, rows], float)
    centre = points.mean(axis=1)
    points -= centre[:, np.newaxis]
    (xx, xy), (_, yy) = (points @ points.T).tolist()
    oblong = math.hypot(xx - yy, 2 * xy) / (xx + yy)
    row, column = divmod(int(smooth.argmax()), smooth.shape[1])
    reach = int(radius * step * view.column_step / 3) + 1
    x, y = map(round, view.seen_from(frame).point(column * step, row * step))
    top = slice(max(y - reach, 0), y + reach), slice(max(x - reach, 0), x + reach)
    image = (image - np.float32(base)) / np.float32(peak - base)
    aspect = math.sqrt(max(1 - oblong, 0) / (1 + oblong))
    # A filled ellipse's radius is twice its spread. A sample's own square keeps it from being flat.
    xx, yy = xx + len(rows) / 12, yy + len(rows) / 12
    scale = len(rows) / (4 * step**2 * (xx * yy - xy * xy))
    own = Ellipse(centre[0] * step, centre[1] * step, yy * scale, -xy * scale, xx * scale)
    outline = own.seen_from(View.upright(0, 0, 1).seen_from(view))
    depths = depths._replace(plane=image, zero=zero + unit * base, unit=unit * (peak - base))
    return OutlinedCloud(image, view, own.x, own.y, radius * step, aspect, top, outline, depths)


def _check_size(radius: float, cut: float, perimeter: float) -> None:
    if cut > perimeter / 3:
        raise FailedShot(Status.UNFAMILIAR, NOT_ON_A_BACKGROUND)
    if radius < _SMALLEST_RADIUS:
        raise FailedShot(
            Status.UNFAMILIAR,
            f"The cloud is only {2 * radius:.0f} pixels across, too few to show a core. "
            "Raise the magnification or the time of flight.",
        )
    if cut > _LONGEST_CUT * radius:
        raise FailedShot(
            Status.CLIPPED,
            "Part of the cloud lies off the image, so its cores cannot be counted. "
            "Widen the camera's region of interest, or centre it on the cloud.",
        )
