"""Plain images, and where in one a term of the filter bank comes from."""

from typing import TYPE_CHECKING, Any

import numpy as np

from gaborscope.arrays import Array, Plane
from gaborscope.features.bank.measure import evidence_maps
from gaborscope.features.bank.recipe import BankRecipe
from gaborscope.model.answers import DecidingTerm
from gaborscope.plots.canvas import INK, Plot, shortened, spoken
from gaborscope.plots.pixels import image_colours

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GLOWS = (1.0, 0.78, 0.1), (0.2, 0.85, 1.0)
_REGION: dict[str, Any] = {"fill": False, "edgecolor": _GLOWS[0], "lw": 1.5, "clip_on": False}


def image_plot(image: Array, shape: tuple[int, int]) -> Plot:
    """`shape` is the uploaded image's, which `image` may be a smaller copy of."""
    return Plot("The image", lambda axes: _show(axes, image_colours(image), shape))


def frame_plot(
    name: str, frame: Array, shape: tuple[int, int], window: tuple[slice, slice] | None
) -> Plot:
    """A camera frame, with row 0 at the bottom and a box around the apparatus's region."""

    def draw(axes: "Axes") -> None:
        _show(axes, image_colours(frame), shape)
        axes.invert_yaxis()
        if window:
            rows, columns = window
            size = columns.stop - columns.start, rows.stop - rows.start
            axes.bar(columns.start, size[1], size[0], rows.start, align="edge", **_REGION)

    title = f"The {name} frame, with the region" if window else f"The {name} frame"
    return Plot(f"{title}: {frame.min():.4g} to {frame.max():.4g}", draw)


def evidence_plot(
    title: str, term: DecidingTerm, image: Plane, recipe: BankRecipe, shape: tuple[int, int]
) -> Plot:
    """The image, lit up where each of the term's features comes from, with its box."""

    def draw(axes: "Axes") -> None:
        colours = 0.75 * image_colours(image)
        for line, (box, glow) in enumerate(zip(term.boxes, _GLOWS, strict=False)):
            strength = 0.75 * evidence_maps(image, recipe, [box.feature])[0][..., np.newaxis] ** 2
            colours += strength * (255 * np.array(glow) - colours)
            corners = [box.left, box.right, box.right, box.left], [box.top] * 2 + [box.bottom] * 2
            axes.fill(*corners, fill=False, edgecolor=glow, lw=1.3)
            name, below = shortened(spoken(box.feature), 44), -12 - 12 * line
            for text, x, colour in ("■", 0, glow), (name, 11, INK):
                axes.annotate(text, (0, 0), (x, below), "axes fraction", "offset points", c=colour)
        _show(axes, colours.astype(np.uint8), shape)
        axes.set_axis_off()

    return Plot(title, draw)


def _show(axes: "Axes", colours: Array, shape: tuple[int, int]) -> None:
    rows, columns = shape
    axes.imshow(colours, extent=(0, columns, rows, 0), interpolation="none")
    axes.set(xlabel="x (px)", ylabel="y (px)")
