"""Plain images, and where in one a term of the filter bank comes from."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from gaborscope.arrays import Array, Plane
from gaborscope.plots.canvas import INK, Plot, shortened, spoken
from gaborscope.plots.pixels import image_colours

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from gaborscope.model.answers import FeatureBox

# The colours of a term's first feature and of its second.
_GLOWS = (1.0, 0.78, 0.1), (0.2, 0.85, 1.0)
_REGION: dict[str, Any] = {"fill": False, "edgecolor": _GLOWS[0], "lw": 1.5, "clip_on": False}

Window = tuple[slice, slice]


def image_plot(image: Array, shape: tuple[int, int]) -> Plot:
    """`shape` is the uploaded image's, which `image` may be a smaller copy of."""
    return Plot("The image", partial(_show, image_colours(image), shape))


def frame_plot(name: str, frame: Array, shape: tuple[int, int], window: Window | None) -> Plot:
    """A camera frame, with row 0 at the bottom and a box around the apparatus's region."""
    title = f"The {name} frame, with the region" if window else f"The {name} frame"
    draw = partial(_draw_frame, image_colours(frame), shape, window)
    return Plot(f"{title}: {frame.min():.4g} to {frame.max():.4g}", draw)


def _draw_frame(
    colours: Array, shape: tuple[int, int], window: Window | None, axes: "Axes"
) -> None:
    _show(colours, shape, axes)
    axes.invert_yaxis()
    if window:
        rows, columns = window
        size = columns.stop - columns.start, rows.stop - rows.start
        axes.bar(columns.start, size[1], size[0], rows.start, align="edge", **_REGION)


def evidence_plot(
    title: str,
    image: Plane,
    maps: Sequence[Plane],
    boxes: Sequence["FeatureBox"],
    shape: tuple[int, int],
) -> Plot:
    """The image, lit up where each of a term's features comes from, with its box."""
    colours = 0.75 * image_colours(image)
    for evidence, glow in zip(maps, _GLOWS, strict=False):
        colours += 0.75 * evidence[..., np.newaxis] ** 2 * (255 * np.array(glow) - colours)
    edges = {box.feature: (box.left, box.top, box.right, box.bottom) for box in boxes}
    return Plot(title, partial(_draw_evidence, colours.astype(np.uint8), edges, shape))


def _draw_evidence(
    colours: Array, edges: Mapping[str, Sequence[float]], shape: tuple[int, int], axes: "Axes"
) -> None:
    for line, (feature, (left, top, right, bottom)) in enumerate(edges.items()):
        corners, glow = ([left, right, right, left], [top, top, bottom, bottom]), _GLOWS[line]
        axes.fill(*corners, fill=False, edgecolor=glow, lw=1.3)
        name, below = shortened(spoken(feature), 44), -12 - 12 * line
        for text, x, colour in ("■", 0, glow), (name, 11, INK):
            axes.annotate(text, (0, 0), (x, below), "axes fraction", "offset points", c=colour)
    _show(colours, shape, axes)
    axes.set_axis_off()


def _show(colours: Array, shape: tuple[int, int], axes: "Axes") -> None:
    rows, columns = shape
    axes.imshow(colours, extent=(0, columns, rows, 0), interpolation="none")
    axes.set(xlabel="x (px)", ylabel="y (px)")
