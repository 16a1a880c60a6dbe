"""The look that all plots share, and turning them into SVG or PNG."""

import base64
import io
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# All but INK read as well on a dark ground as on a light one.
INK, GREY, BLUE, ORANGE, GREEN = "#1d2733", "#8793a1", "#3584d6", "#e2762d", "#1fa387"
WIDTH, HEIGHT = 4.4, 3.3

_RIGHT, _TOP, _BOTTOM = 0.15, 0.34, 0.52
_TITLE_LETTERS_AN_INCH = 11.8
# In inches, from one line of text to the next.
_LINE = 0.175
_DARK_MODE = (
    f"<style>svg{{color:{INK}}}@media(prefers-color-scheme:dark){{svg{{color:#dde4ec}}}}</style>"
)
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans"],
    # Class names are the user's, and a `$` in one is not the start of a formula.
    "text.parse_math": False,
    "text.usetex": False,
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


def sheet(
    heading: str, lines: Sequence[str], plots: Sequence[Plot], notes: Sequence[str] = ()
) -> bytes:
    """Return a PNG of the plots in a grid, between a heading with some lines and the notes."""
    narrow = [plot for plot in plots if not plot.wide]
    columns = 3 if len(narrow) in (3, 5, 6) else 2
    rows = [[plot] for plot in plots if plot.wide]
    rows += [narrow[first : first + columns] for first in range(0, len(narrow), columns)]
    above, below = (
        [
            part
            for line in text
            for part in textwrap.wrap(line, 64 * columns, subsequent_indent="    ")
        ]
        for text in (lines, notes)
    )
    foot = _LINE * (len(below) + 1) if below else 0
    y = foot + sum(row[0].height for row in rows)
    width, height = columns * WIDTH, y + 0.6 + _LINE * len(above)
    with _figure(width, height) as figure:
        top: dict[str, Any] = {"x": 0.1 / width, "va": "top"}
        figure.text(y=1 - 0.12 / height, s=shortened(heading, 36 * columns), size=14, **top)
        for start, text in (height - 0.45, above), (foot - _LINE / 2, below):
            for number, part in enumerate(text):
                figure.text(y=(start - _LINE * number) / height, s=part, **top)
        for row in rows:
            y -= row[0].height
            for column, plot in enumerate(row):
                plot.place(figure, column * WIDTH, y, width if plot.wide else WIDTH)
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=120, pil_kwargs={"compress_level": 2})
    return picture.getvalue()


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
        yield Figure((width, height))
