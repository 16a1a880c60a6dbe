"""The look that all plots share, and turning them into SVG or PNG."""

import base64
import io
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from gaborscope.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from PIL.ImageFont import FreeTypeFont

# All but INK read as well on a dark ground as on a light one.
INK, GREY, BLUE, ORANGE, GREEN = "#1d2733", "#8793a1", "#3584d6", "#e2762d", "#1fa387"
# In inches: a plot's size, and its usual margins.
WIDTH, HEIGHT = 4.4, 3.3
_RIGHT, _TOP, _BOTTOM = 0.15, 0.34, 0.52
_TITLE_LETTERS_AN_INCH = 11.8
_PIXELS_AN_INCH = 120
# In a sheet's pixels: the sizes of its heading and its text, the room for each, and the margin.
_HEADING_SIZE, _TEXT_SIZE, _HEADING_ROOM, _LINE, _MARGIN = 23, 15, 54, 21, 12
# The letters of each that fit above one column of plots.
_HEADING_LETTERS, _TEXT_LETTERS = 36, 64
_DARK_MODE = (
    f"<style>svg{{color:{INK}}}@media(prefers-color-scheme:dark){{svg{{color:#dde4ec}}}}</style>"
)
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans"],
    # Class names are the user's, and a `$` in one is not the start of a formula.
    "text.parse_math": False,
    "text.usetex": False,
    # Hinting takes a fifth of the time of a PNG.
    "text.hinting": "none",
    "text.color": INK,
    "axes.facecolor": "none",
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.formatter.useoffset": False,
    "axes.titley": 1.0,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "xtick.labelsize": 8.5,
    "ytick.labelsize": 8.5,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "svg.fonttype": "none",
    "svg.hashsalt": "gaborscope",
}


@dataclass(frozen=True)
class Plot:
    """One set of axes. `left`, `right` and `bottom` are the inches that its labels need.

    One that is `wide` has a row to itself, and `height` is in inches too. `spots` are where a
    reader may click to choose each excitation, in inches from the top left.
    """

    title: str
    draw: Callable[["Axes"], None]
    left: float = 0.68
    right: float = _RIGHT
    bottom: float = _BOTTOM
    wide: bool = False
    height: float = HEIGHT
    spots: Sequence[tuple[float, float]] = ()

    @property
    def width(self) -> float:
        return 2 * WIDTH if self.wide else WIDTH

    def spot(self, column: float, row: float, shape: tuple[int, ...]) -> tuple[float, float]:
        """Return where a pixel lies, if the axes show a whole image with row 0 at the bottom."""
        across, up = self.width - self.left - self.right, self.height - _TOP - self.bottom
        scale = min(across / shape[1], up / shape[0])
        x = self.left + across / 2 + scale * (column + 0.5 - shape[1] / 2)
        return round(x, 2), round(_TOP + up / 2 - scale * (row + 0.5 - shape[0] / 2), 2)

    def svg(self, follows_mode: bool = True) -> str:
        """Return a drawing whose text follows the reader's light or dark mode, or stays dark."""
        with _figure(self.width, self.height) as figure:
            self.place(figure, 0, 0, self.width)
            text = io.StringIO()
            figure.savefig(text, format="svg", transparent=True, metadata={"Date": None})
        if not follows_mode:
            return text.getvalue()
        drawing = text.getvalue().replace(f": {INK}", ": currentColor")
        return drawing.replace("<defs>", f"<defs>{_DARK_MODE}", 1)

    def uri(self) -> str:
        return data_uri(self.svg().encode(), "image/svg+xml")

    def place(self, figure: "Figure", x: float, y: float, room: float) -> None:
        """Draw with the lower left corner at (x, y) and `room` to the right, all in inches.

        The margins are fixed, because a layout engine would double the time.
        """
        width, height = figure.get_size_inches()
        axes = figure.add_axes(
            (
                (x + self.left) / width,
                (y + self.bottom) / height,
                (room - self.left - self.right) / width,
                (self.height - _TOP - self.bottom) / height,
            )
        )
        axes.locator_params(nbins=5)
        title = shortened(self.title, round(_TITLE_LETTERS_AN_INCH * room))
        figure.text((x + 0.1) / width, (y + self.height - 0.2) / height, title, weight="bold")
        self.draw(axes)


@dataclass(frozen=True)
class Sheet:
    """Plots in a grid, between a heading with some lines and the notes."""

    heading: str
    lines: Sequence[str]
    plots: Sequence[Plot]
    notes: Sequence[str] = ()

    def png(self) -> bytes:
        """Pillow writes the sentences, in a fifteenth of the time that matplotlib takes."""
        from PIL import Image, ImageDraw

        narrow = [plot for plot in self.plots if not plot.wide]
        columns = 2 if len(narrow) in (0, 1, 2, 4) else 3
        rows = [[plot] for plot in self.plots if plot.wide]
        rows += [narrow[first : first + columns] for first in range(0, len(narrow), columns)]
        grid = Image.fromarray(_grid(rows, columns * WIDTH))
        above, below = (_wrapped(text, columns) for text in (self.lines, self.notes))
        top = _HEADING_ROOM + _LINE * len(above) + _MARGIN
        foot = top + grid.height + _MARGIN
        sheet = Image.new("RGB", (grid.width, foot + _LINE * len(below) + _MARGIN), "white")
        sheet.paste(grid, (0, top))
        pen = ImageDraw.Draw(sheet)
        heading = shortened(" ".join(self.heading.split()), _HEADING_LETTERS * columns)
        pen.text((_MARGIN, _MARGIN), heading, INK, _font(_HEADING_SIZE))
        for start, text in (_HEADING_ROOM, above), (foot, below):
            for number, line in enumerate(text):
                pen.text((_MARGIN, start + _LINE * number), line, INK, _font(_TEXT_SIZE))
        picture = io.BytesIO()
        sheet.save(picture, "png", compress_level=1)
        return picture.getvalue()


def _grid(rows: list[list[Plot]], width: float) -> Array:
    """Return the plots' pixels. With no plots, that is one white row."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    y = sum(row[0].height for row in rows)
    with _figure(width, y or 1 / _PIXELS_AN_INCH) as figure:
        for row in rows:
            y -= row[0].height
            for column, plot in enumerate(row):
                plot.place(figure, column * WIDTH, y, width if plot.wide else WIDTH)
        canvas: Any = FigureCanvasAgg(figure)
        canvas.draw()
    return np.asarray(canvas.buffer_rgba())


def _wrapped(lines: Sequence[str], columns: int) -> list[str]:
    wrapper = textwrap.TextWrapper(_TEXT_LETTERS * columns, subsequent_indent="    ")
    return [part for line in lines for part in wrapper.wrap(line)]


@cache
def _font(size: int) -> "FreeTypeFont":
    """Return the font of the plots, which matplotlib ships."""
    from matplotlib import get_data_path
    from PIL.ImageFont import truetype

    return truetype(f"{get_data_path()}/fonts/ttf/DejaVuSans.ttf", size)


def uris_of(plots: Sequence[Plot]) -> list[str]:
    return [plot.uri() for plot in plots]


def data_uri(content: bytes, media_type: str = "image/png") -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def spoken(name: str) -> str:
    """Return a feature's or a term's name as it is read aloud."""
    return name.replace("_", " ")


@contextmanager
def _figure(width: float, height: float) -> Iterator["Figure"]:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    # matplotlib warns of each letter that its font lacks. A browser shows an SVG's in its own.
    with rc_context(_STYLE), warnings.catch_warnings(action="ignore", category=UserWarning):
        yield Figure((width, height), _PIXELS_AN_INCH)
