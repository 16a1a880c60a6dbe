"""A cloud's candidates as a reader meets them: named, listed, and marked on the cloud."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from string import ascii_lowercase
from typing import TYPE_CHECKING, Any

import numpy as np

from gaborscope.arrays import Floats, Plane
from gaborscope.model.wording import class_of, percent
from gaborscope.plots.canvas import BLUE, GREY, HEIGHT, INK, WIDTH, Plot
from gaborscope.plots.pixels import cloud_colours

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from gaborscope.features.reading import Candidates
    from gaborscope.model.answers import Prediction

# Pale enough to show on every colour of a cloud but its densest.
MARK = "#6ff0ff"
# In inches: a label's width, the room for a row of labels with its lines, and the room for none.
_LABEL, _LABEL_ROW, _NO_LABELS = 0.46, 0.52, 0.08
_MARGINS: dict[str, Any] = {"left": 0.55, "right": 0.15, "bottom": 0.05}
# A cloud longer than this over its thickness gets a row to itself.
_LONG = 1.8
# In inches: the size that such a cloud is given, and the room for the title.
_LENGTH, _THICKNESS, _TITLE = 11.0, 2.6, 0.4
# Of those not taken, so many get a label. The rest are less likely still, and get only a cross.
_MOST_OTHERS = 8
# Names would hide a cloud of more cores than this, and crosses on holes less likely than this.
_MOST_NAMED, _DOUBTFUL = 30, 0.05
# In a dip's widths: how far a close-up reaches, and the radius of the arrow around a core.
_CLOSE_UP_WIDTHS, _FLOW_WIDTHS = 7, 1.6
# The sense of a flow is 1 from +x towards +y.
_SENSES = {"counterclockwise": 1, "clockwise": -1}
_AXES = {"xlabel": "column of the cut-out (px)", "ylabel": "row (px)"}
_LARGE: dict[str, Any] = {"wide": True, "height": 6.5}
TAG: dict[str, Any] = {"boxstyle": "round,pad=0.15", "fc": "#080814b0", "lw": 0}


@dataclass(frozen=True)
class MarkedCandidate:
    """The reading's candidate `index`, at its place in the reading's image.

    Those taken are numbered as the excitations are. The others are lettered, the likeliest first.
    `kind` is its class in words, and `flow` the sense of the arrow around it, if it has one.
    """

    index: int
    name: str
    column: float
    row: float
    width: float
    confidence: float
    taken: bool
    kind: str = ""
    flow: str = ""

    @property
    def title(self) -> str:
        return f"{'excitation' if self.taken else 'candidate'} {self.name}"

    def heading(self) -> str:
        verdict = f"{'taken' if self.taken else 'not taken'}, confidence {percent(self.confidence)}"
        return "; ".join(filter(None, [f"{self.title.capitalize()}: {verdict}", self.kind]))


Marks = Sequence[MarkedCandidate]


def marks_of(candidates: "Candidates", answer: "Prediction") -> Marks:
    """Return those taken from left to right, then the others."""
    taken, confidences = candidates.taken, candidates.confidences.tolist()
    others = sorted({*candidates.explained} - {*taken}, key=lambda index: -confidences[index])
    names = [*map(str, range(1, len(taken) + 1)), *map(_letters, range(len(others)))]
    classified, marks = dict(zip(taken, answer.excitations, strict=False)), []
    for index, name in zip(taken + others, names, strict=True):
        column, row, width = candidates.places[index, :3].tolist()
        mark = MarkedCandidate(index, name, column, row, width, confidences[index], index in taken)
        # A model's only class is certain, and not worth saying.
        if (found := classified.get(index)) and len(answer.probabilities) > 1:
            flow = found.variant if found.variant in _SENSES else ""
            mark = replace(
                mark, kind=f"{class_of(found)} ({percent(found.probability)})", flow=flow
            )
        marks.append(mark)
    return marks


def listed(marks: Marks, most_taken: int, most_others: int) -> tuple[list[MarkedCandidate], str]:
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
    image: Plane, marks: Marks, chosen: MarkedCandidate | None, with_flows: bool = False
) -> Plot:
    """The cloud in its true proportions. Labels stand off it, so that none hides a dip.

    Those taken are labelled above it and the others below.
    """
    (rows, columns), sides = image.shape, _labelled(marks)
    margins = _MARGINS["left"] + _MARGINS["right"]
    wide = columns > _LONG * rows or _LABEL * max(map(len, sides)) > WIDTH - margins
    height = min(_LENGTH * rows / columns, _THICKNESS) + sum(map(_room, sides)) + _TITLE
    title = "The cloud, and each candidate's confidence" if marks else "The cloud"
    draw = partial(_draw_candidates, image, marks, chosen, with_flows)
    return Plot(title, draw, wide=wide, height=height if wide else HEIGHT, **_MARGINS)


def _draw_candidates(
    image: Plane, marks: Marks, chosen: MarkedCandidate | None, with_flows: bool, axes: "Axes"
) -> None:
    (rows, columns), (taken, others), sides = image.shape, _by_verdict(marks), _labelled(marks)
    above, below = map(_room, sides)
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
    _cross_out(cloud, others)
    cloud.plot([mark.column for mark in taken], [0.96 * rows] * len(taken), "v", ms=4, c=MARK)
    if with_flows:
        draw_flows(cloud, marks, rows)
    for side, edge, outwards in zip(sides, (low + scale * rows, low), (1, -1), strict=True):
        labelled = sorted(side[: int(across / _LABEL)], key=lambda mark: mark.column)
        feet = np.array([left + scale * (mark.column + 0.5) for mark in labelled])
        for mark, foot, x in zip(labelled, feet, _spread(feet, across), strict=True):
            _label(axes, mark, mark == chosen, (foot, edge), (x, edge + 0.2 * outwards))


def _labelled(marks: Marks) -> tuple[Marks, Marks]:
    taken, others = _by_verdict(marks)
    return taken, others[:_MOST_OTHERS]


def _room(labelled: Marks) -> float:
    return _LABEL_ROW if labelled else _NO_LABELS


def close_up_plot(image: Plane, mark: MarkedCandidate) -> Plot:
    """The whole thickness of the cloud around one excitation, where its shoulders show."""
    title = f"The core, and its {mark.flow} flow" if mark.flow else f"Around {mark.title}"
    return Plot(title, partial(_draw_close_up, image, mark))


def _draw_close_up(image: Plane, mark: MarkedCandidate, axes: "Axes") -> None:
    rows, columns = image.shape
    reach = max(_CLOSE_UP_WIDTHS * mark.width, 0.4 * rows)
    show_cloud(axes, image)
    axes.set_xlim(max(mark.column - reach, -0.5), min(mark.column + reach, columns - 0.5))
    axes.set(xlabel="column of the upright cloud (px)", ylabel="row (px)")
    if mark.flow:
        draw_flows(axes, [mark], rows)
    else:
        axes.plot(mark.column, rows * 0.96, "v", mark.column, rows * 0.03, "^", color=MARK)


def draw_flows(axes: "Axes", marks: Marks, rows: int) -> None:
    """Dot each vortex's core, and circle it with an arrow. The image has so many `rows`."""
    for mark in (mark for mark in marks if mark.flow):
        radius = max(_FLOW_WIDTHS * mark.width, 0.08 * rows)
        turn = np.exp(1j * _SENSES[mark.flow] * np.radians(np.linspace(110, 420, 32)))
        arc = complex(mark.column, mark.row) + radius * turn
        axes.plot(mark.column, mark.row, ".", ms=4, color=MARK)
        axes.plot(arc.real, arc.imag, color=MARK, lw=1.1)
        corners = np.array([1, -0.8 + 0.6j, -0.8 - 0.6j]) * np.exp(1j * np.angle(arc[-1] - arc[-2]))
        head: Any = np.column_stack([corners.real, corners.imag])
        axes.plot(arc[-1].real, arc[-1].imag, marker=head, ms=8, mew=0, color=MARK)


def cores_plot(image: Plane, marks: Marks, chosen: MarkedCandidate | None) -> Plot:
    """The cloud with a ring around each core. Only as many are named as can be read."""
    taken, _ = _by_verdict(marks)
    count = f"{len(taken)} core{'' if len(taken) == 1 else 's'}"
    title = f"The cloud, with its {count}" if taken else "The cloud"
    plot = Plot(title, partial(_draw_cores, image, marks, chosen), **_LARGE)
    return replace(plot, spots=[plot.spot(mark.column, mark.row, image.shape) for mark in taken])


def _draw_cores(image: Plane, marks: Marks, chosen: MarkedCandidate | None, axes: "Axes") -> None:
    taken, others = _labelled(marks)
    others = [mark for mark in others if mark == chosen or mark.confidence > _DOUBTFUL]
    show_cloud(axes, image)
    axes.set(**_AXES)
    # One line with gaps draws hundreds of rings at once.
    circle = np.append(np.exp(1j * np.linspace(0, 2 * np.pi, 25)), np.nan)
    for ringed, weight in (taken, 0.8), ([mark for mark in taken if mark == chosen], 2.0):
        rings = np.ravel([m.column + 1j * m.row + _ring(m) * circle for m in ringed])
        axes.plot(rings.real, rings.imag, color=MARK, lw=weight)
    _cross_out(axes, others)
    for mark in [*taken, *others]:
        if len(taken) <= _MOST_NAMED or mark == chosen:
            reach = 0.75 * _ring(mark) * mark.taken + 0.01 * len(image)
            place = mark.column + reach, mark.row + reach
            axes.text(*place, mark.name, color="white", size=7.5, bbox=TAG, clip_on=True)


def hole_plot(image: Plane, mark: MarkedCandidate) -> Plot:
    """One hole at the camera's own pixels, with a cross at its centre."""
    return Plot(f"Around {mark.title}", partial(_draw_hole, image, mark))


def _draw_hole(image: Plane, mark: MarkedCandidate, axes: "Axes") -> None:
    reach = 3.5 * _ring(mark)
    show_cloud(axes, image)
    _cross_out(axes, [mark])
    axes.set_xlim(mark.column - reach, mark.column + reach)
    axes.set(ylim=(mark.row - reach, mark.row + reach), **_AXES)


def _ring(mark: MarkedCandidate) -> float:
    """Return a radius, in pixels, that just clears the hole."""
    return 0.7 * mark.width + 1


def show_cloud(axes: "Axes", image: Plane) -> None:
    """Row 0 is at the bottom, because top means the higher rows."""
    axes.imshow(cloud_colours(image), origin="lower", interpolation="none")
    axes.locator_params(nbins=4, integer=True)
    axes.set_autoscale_on(False)


def _cross_out(axes: "Axes", marks: Marks) -> None:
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
    taken, confidence = mark.taken, percent(mark.confidence)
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
    marks: Marks,
) -> tuple[list[MarkedCandidate], list[MarkedCandidate]]:
    return [m for m in marks if m.taken], [m for m in marks if not m.taken]


def _letters(place: int) -> str:
    """Return a to z, then aa, ab and so on."""
    ahead, last = divmod(place, len(ascii_lowercase))
    return (_letters(ahead - 1) if ahead else "") + ascii_lowercase[last]
