"""A cloud's candidates as a reader meets them: named, listed, and marked on the cloud."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from gaborscope.arrays import Floats, Plane
from gaborscope.features.reading import Reading
from gaborscope.model.answers import ClassifiedExcitation, Explanation, WeighedCandidate
from gaborscope.model.wording import class_of, percent
from gaborscope.plots.canvas import BLUE, GREY, HEIGHT, INK, WIDTH, Plot
from gaborscope.plots.pixels import cloud_colours

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Pale enough to show on every colour of a cloud but its densest.
MARK = "#6ff0ff"
# In inches: a label's width, and the room that a row of labels takes with its lines.
_LABEL, _LABEL_ROW = 0.46, 0.52
_MARGINS: dict[str, Any] = {"left": 0.55, "right": 0.15, "bottom": 0.05}
# A cloud longer than this over its thickness gets a row to itself.
_LONG = 1.8
# In inches: the size that such a cloud is given, and the room for the title.
_LENGTH, _THICKNESS, _TITLE = 11.0, 2.6, 0.4
# Of those not taken, so many get a label. The rest are less likely still, and get only a cross.
_MOST_OTHERS = 8
# Names would hide a cloud of more cores than this, and crosses on holes less likely than this.
_MOST_NAMED, _DOUBTFUL = 30, 0.05
_AXES = {"xlabel": "column of the cut-out (px)", "ylabel": "row (px)"}
_LARGE: dict[str, Any] = {"wide": True, "height": 6.5}
_TAG: dict[str, Any] = {"boxstyle": "round,pad=0.12", "fc": "#080814a0", "lw": 0}
_LETTERS = "abcdefghijklmnopqrstuvwxyz"


@dataclass(frozen=True)
class MarkedCandidate:
    """The reading's candidate `index`, at its place in the reading's image.

    Those taken are numbered as the excitations are. The others are lettered, the likeliest first.
    """

    index: int
    name: str
    column: float
    row: float
    width: float
    weighed: WeighedCandidate
    excitation: ClassifiedExcitation | None

    @property
    def title(self) -> str:
        return f"{'excitation' if self.weighed.taken else 'candidate'} {self.name}"

    @property
    def verdict(self) -> str:
        taken = "taken" if self.weighed.taken else "not taken"
        return f"{taken}, confidence {percent(self.weighed.confidence)}"

    def heading(self) -> str:
        found = self.excitation
        of_class = f"; {class_of(found)} ({percent(found.probability)})" if found else ""
        return f"{self.title.capitalize()}: {self.verdict}{of_class}"


def marks_of(reading: Reading, answer: Explanation) -> list[MarkedCandidate]:
    """Return those taken from left to right, then the others."""
    weighed = dict(zip(reading.candidates.explained, answer.candidates, strict=True))
    taken = reading.candidates.taken
    others = sorted(weighed.keys() - {*taken}, key=lambda index: -weighed[index].logit)
    names = [*map(str, range(1, len(taken) + 1)), *map(_letters, range(len(others)))]
    found = dict(zip(taken, answer.excitations, strict=False))
    return [
        MarkedCandidate(
            i, name, *reading.candidates.places[i, :3].tolist(), weighed[i], found.get(i)
        )  # type: ignore[call-arg]
        for i, name in zip(taken + others, names, strict=True)
    ]


def listed(
    marks: Sequence[MarkedCandidate], most_taken: int, most_others: int
) -> tuple[list[MarkedCandidate], str]:
    """Return the first so many of each kind, and a sentence on the rest if there are any."""
    taken, others = _by_verdict(marks)
    verdicts = "taken", "not taken, and less likely still"
    rest = [
        f"{len(cut)} more {'was' if len(cut) == 1 else 'were'} {verdict}."
        for cut, verdict in zip((taken[most_taken:], others[most_others:]), verdicts, strict=True)
        if cut
    ]
    return taken[:most_taken] + others[:most_others], " ".join(rest)


def candidates_plot(
    image: Plane,
    marks: Sequence[MarkedCandidate],
    chosen: MarkedCandidate | None,
    overlay: Callable[["Axes"], None] = lambda axes: None,
) -> Plot:
    """The cloud in its true proportions. Labels stand off it, so that none hides a dip.

    Those taken are labelled above it and the others below. `overlay` draws in the image's pixels.
    """
    (rows, columns), (taken, others) = image.shape, _by_verdict(marks)
    sides = taken, others[:_MOST_OTHERS]
    margins = _MARGINS["left"] + _MARGINS["right"]
    wide = columns > _LONG * rows or _LABEL * max(map(len, sides)) > WIDTH - margins
    above, below = (_LABEL_ROW if side else 0.08 for side in sides)
    height = min(_LENGTH * rows / columns, _THICKNESS) + above + below + _TITLE if wide else HEIGHT

    def draw(axes: "Axes") -> None:
        # These axes are in inches, and the cloud has its own within them.
        across, up = axes.bbox.width / axes.figure.dpi, axes.bbox.height / axes.figure.dpi
        axes.set(xlim=(0, across), ylim=(0, up))
        axes.set_axis_off()
        scale = min(across / columns, (up - above - below) / rows)
        left, low = (across - scale * columns) / 2, (up - above + below - scale * rows) / 2
        bounds = (left, low, scale * columns, scale * rows)
        cloud = axes.inset_axes(bounds, transform=axes.transData, ylabel="row (px)")
        show_cloud(cloud, image)
        cloud.set_xticks([])
        cross_out(cloud, others)
        cloud.plot([mark.column for mark in taken], [0.96 * rows] * len(taken), "v", ms=4, c=MARK)
        overlay(cloud)
        for side, edge, outwards in zip(sides, (low + scale * rows, low), (1, -1), strict=True):
            labelled = sorted(side[: int(across / _LABEL)], key=lambda mark: mark.column)
            feet = np.array([left + scale * (mark.column + 0.5) for mark in labelled])
            for mark, foot, x in zip(labelled, feet, _spread(feet, across), strict=True):
                _label(axes, mark, mark is chosen, (foot, edge), (x, edge + 0.2 * outwards))

    title = "The cloud, and each candidate's confidence" if marks else "The cloud"
    return Plot(title, draw, wide=wide, height=height, **_MARGINS)


def cores_plot(
    image: Plane, marks: Sequence[MarkedCandidate], chosen: MarkedCandidate | None
) -> Plot:
    """The cloud with a ring around each core. Only as many are named as can be read."""
    taken, others = _by_verdict(marks)
    others = [mark for mark in others[:_MOST_OTHERS] if mark is chosen or _is_doubtful(mark)]
    named = taken + others if len(taken) <= _MOST_NAMED else [chosen] if chosen else []

    def draw(axes: "Axes") -> None:
        show_cloud(axes, image)
        axes.set(**_AXES)
        # One line with gaps draws hundreds of rings at once.
        circle = np.append(np.exp(1j * np.linspace(0, 2 * np.pi, 25)), np.nan)
        for mark_set, weight in (taken, 0.8), ([m for m in taken if m is chosen], 2.0):
            rings = np.ravel([m.column + 1j * m.row + _ring(m) * circle for m in mark_set])
            axes.plot(rings.real, rings.imag, color=MARK, lw=weight)
        cross_out(axes, others)
        for mark in named:
            reach = 0.75 * _ring(mark) * mark.weighed.taken + 0.01 * len(image)
            place = mark.column + reach, mark.row + reach
            axes.text(*place, mark.name, color="white", size=7.5, bbox=_TAG, clip_on=True)

    count = f"{len(taken)} core{'' if len(taken) == 1 else 's'}"
    plot = Plot(f"The cloud, with its {count}" if taken else "The cloud", draw, **_LARGE)
    return replace(plot, spots=[plot.spot(mark.column, mark.row, image.shape) for mark in taken])


def hole_plot(image: Plane, mark: MarkedCandidate) -> Plot:
    """One hole at the camera's own pixels, with a cross at its centre."""
    reach = 3.5 * _ring(mark)

    def draw(axes: "Axes") -> None:
        show_cloud(axes, image)
        cross_out(axes, [mark])
        axes.set_xlim(mark.column - reach, mark.column + reach)
        axes.set(ylim=(mark.row - reach, mark.row + reach), **_AXES)

    return Plot(f"Around {mark.title}", draw)


def _ring(mark: MarkedCandidate) -> float:
    return 0.7 * mark.width + 1


def _is_doubtful(mark: MarkedCandidate) -> bool:
    return mark.weighed.confidence > _DOUBTFUL


def show_cloud(axes: "Axes", image: Plane) -> None:
    """Row 0 is at the bottom, because top means the higher rows."""
    axes.imshow(cloud_colours(image), origin="lower", interpolation="none")
    axes.locator_params(nbins=4, integer=True)
    axes.set_autoscale_on(False)


def cross_out(axes: "Axes", marks: Sequence[MarkedCandidate]) -> None:
    """Put a small cross on the deepest point of each. One call draws hundreds."""
    columns, rows = [mark.column for mark in marks], [mark.row for mark in marks]
    axes.plot(columns, rows, "x", ms=4, mew=0.9, color=MARK)


def _label(
    axes: "Axes",
    mark: MarkedCandidate,
    is_chosen: bool,
    foot: tuple[float, float],
    head: tuple[float, float],
) -> None:
    taken, confidence = mark.weighed.taken, percent(mark.weighed.confidence)
    colour = BLUE if taken else GREY
    knee = foot[0], (3 * foot[1] + head[1]) / 4
    axes.plot(*zip(foot, knee, head, strict=True), color=colour, lw=1.8 if is_chosen else 0.9)
    axes.text(
        *head,
        f"{confidence}\n{mark.name}" if taken else f"{mark.name}\n{confidence}",
        color=BLUE if taken else INK,
        weight="bold" if is_chosen else "normal",
        size=8.5,
        ha="center",
        va="bottom" if taken else "top",
        linespacing=1.05,
    )


def _spread(places: Floats, room: float) -> Floats:
    """Move labels apart, as little as will keep them off each other and within the room."""
    steps = _LABEL * np.arange(len(places))
    packed = places - steps
    middle = (np.maximum.accumulate(packed) + np.minimum.accumulate(packed[::-1])[::-1]) / 2
    spread: Floats = middle.clip(_LABEL / 2, room + _LABEL / 2 - _LABEL * len(places)) + steps
    return spread


def _by_verdict(
    marks: Sequence[MarkedCandidate],
) -> tuple[list[MarkedCandidate], list[MarkedCandidate]]:
    return [m for m in marks if m.weighed.taken], [m for m in marks if not m.weighed.taken]


def _letters(place: int) -> str:
    """Return a to z, then aa, ab and so on."""
    ahead, last = divmod(place, len(_LETTERS))
    return (_letters(ahead - 1) if ahead else "") + _LETTERS[last]
