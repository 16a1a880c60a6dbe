"""A model's terms: their contributions to one shot, their importances and their tables."""

import textwrap
from collections.abc import Mapping, Sequence
from functools import partial
from heapq import nlargest
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gaborscope.arrays import Array, Floats
from gaborscope.plots.canvas import BLUE, GREY, INK, ORANGE, Plot, shortened, spoken

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from gaborscope.features.base import Feature
    from gaborscope.model.answers import ClassExplanation, WeighedCandidate
    from gaborscope.model.terms import NamedTerm

_MOST_BARS = 8
_BAR_TEXT: dict[str, Any] = {"va": "center", "size": 8.5, "linespacing": 1.0}
# The height is a share of the plot's.
_HISTOGRAM_BINS, _HISTOGRAM_HEIGHT = 40, 0.17
# An axis shows the training data between these quantiles, since outliers would stretch it.
_IN_VIEW = 0.005, 0.995


class _DrawnTerm(NamedTuple):
    """A term's tables, with each axis's name and edges, and the `values` of the shot to mark."""

    names: list[str]
    edges: tuple[Floats, ...]
    scores: Floats
    spread: Array
    counts: Array
    hits: Array
    values: Sequence[float]


def contributions_plot(label: str, explanation: "ClassExplanation | WeighedCandidate") -> Plot:
    """The strongest terms as bars. With the two figures below them, they sum to the logit."""
    ranked = sorted(explanation.contributions, key=lambda part: -abs(part.contribution))
    strongest, rest = ranked[: _MOST_BARS - 2], ranked[_MOST_BARS - 2 :]
    figures = {f"{len(rest)} other terms": sum(p.contribution for p in rest)} if rest else {}
    bars = {part.term: part.contribution for part in strongest}
    figures["intercept"] = explanation.intercept
    draw = partial(_draw_bars, bars, figures, f"log-odds, {explanation.logit:+.1f} in all")
    return Plot(f"For and against {label}", draw, left=2.1)


def importances_plot(terms: list["NamedTerm"]) -> Plot:
    strongest = nlargest(_MOST_BARS, terms, key=lambda term: term.table.importance)
    bars = {term.name: term.table.importance for term in strongest}
    draw = partial(_draw_bars, bars, {}, "mean size in log-odds")
    return Plot(f"What matters for {terms[0].label}", draw, left=2.1)


def _draw_bars(
    bars: Mapping[str, float], figures: Mapping[str, float], axis: str, axes: "Axes"
) -> None:
    """Horizontal bars from the top down. `figures` follow without bars, which they could dwarf."""
    lengths, rows = np.array([*bars.values()]), [*bars.items(), *figures.items()]
    axes.barh(range(len(bars)), lengths, 0.62, color=np.where(lengths < 0, ORANGE, BLUE))
    low, high = min(lengths.min(), 0), max(lengths.max(), 0)
    gap, beside = 0.03 * (high - low) or 1, axes.get_yaxis_transform()
    for row, (name, length) in enumerate(rows):
        axes.text(-0.03, row, _two_lines(name), transform=beside, ha="right", **_BAR_TEXT)
        end = max(length, 0) if row < len(bars) else 0
        axes.text(end + gap, row, f"{length:{'+' if figures else ''}.2f}", **_BAR_TEXT)
    axes.axvline(0, color=GREY, lw=0.8)
    axes.set(xlim=(low, high + 11 * gap), ylim=(len(rows) - 0.5, -0.5), yticks=[], xlabel=axis)
    axes.locator_params("x", nbins=4)
    axes.spines.left.set_visible(False)


def term_plot(term: "NamedTerm", values: Sequence[float] = ()) -> Plot:
    """A term's table, with a shot marked on it if its `values` are given."""
    names, table = [*map(_axis_name, term.features)], term.table
    drawn = _DrawnTerm(
        names, term.edges, table.scores, table.spread, table.counts, table.hits, values
    )
    if len(names) == 1:
        return Plot(f"{spoken(term.name)} → {term.label}", partial(_draw_steps, drawn))
    title = f"Two features together → {term.label}"
    return Plot(title, partial(_draw_map, drawn), left=0.82, right=0.85)


def _draw_steps(term: _DrawnTerm, axes: "Axes") -> None:
    """The steps with their spread over the bags, above histograms of the training data."""
    (edges,), view = term.edges, _view(term, 0)
    steps = _reaching(edges, view).repeat(2)[1:-1]
    low, high = term.scores - term.spread, term.scores + term.spread
    axes.axhline(0, color=GREY, lw=0.6)
    axes.fill_between(steps, low.repeat(2), high.repeat(2), color=BLUE, alpha=0.25, lw=0)
    axes.plot(steps, term.scores.repeat(2), color=BLUE, lw=1.5)
    bottom, top = min(low.min(), -0.25), max(high.max(), 0.25)
    axes.set(xlim=view, ylim=(bottom - 0.32 * (top - bottom), top + 0.1 * (top - bottom)))
    axes.set(xlabel=term.names[0], ylabel="log-odds")

    bins, floor = np.linspace(view[0], view[1], _HISTOGRAM_BINS + 1), axes.get_xaxis_transform()
    for counts, colour in (term.counts - term.hits, GREY), (term.hits, BLUE):
        heights = _HISTOGRAM_HEIGHT * _rebinned(counts, edges, bins).repeat(2)
        axes.fill_between(bins.repeat(2)[1:-1], heights, transform=floor, fc=colour, alpha=0.45)
    for value in term.values:
        axes.axvline(value, color=ORANGE, lw=1)
        _mark(axes, value, term.scores[edges[1:-1].searchsorted(value, "right")])


def _draw_map(term: _DrawnTerm, axes: "Axes") -> None:
    """A heat map, with its key."""
    from matplotlib.colors import LinearSegmentedColormap

    views = _view(term, 0), _view(term, 1)
    x, y = map(_reaching, term.edges, views)
    # Zero is clear, so that it takes the colour of a light or a dark page.
    stops = [(0, ORANGE), (0.5, f"{ORANGE}00"), (0.5, f"{BLUE}00"), (1, BLUE)]
    colours, limit = LinearSegmentedColormap.from_list("", stops), np.abs(term.scores).max() or 1
    # Drawn as pixels: a thousand cells as shapes take five times as long.
    axes.pcolorfast(x, y, term.scores.T, cmap=colours, vmin=-limit, vmax=limit)
    key = axes.inset_axes((1.04, 0, 0.04, 1), xticks=[], ylabel="log-odds")
    ramp = np.linspace(limit, -limit, 64)[:, np.newaxis]
    key.imshow(ramp, colours, aspect="auto", extent=(0, 1, -limit, limit))
    key.yaxis.set(ticks_position="right", label_position="right")
    key.locator_params("y", nbins=4)
    key.spines[:].set_visible(False)
    _scatter_training(axes, term.counts, x, y)
    axes.set(xlim=views[0], ylim=views[1], xlabel=term.names[0], ylabel=term.names[1])
    if term.values:
        _mark(axes, *term.values)


def _scatter_training(axes: "Axes", counts: Array, x: Floats, y: Floats) -> None:
    """Dot the cells that held training rows. Elsewhere the table is a guess."""
    across, up = counts.nonzero()
    middles = (x[across] + x[across + 1]) / 2, (y[up] + y[up + 1]) / 2
    axes.plot(*middles, ls="", marker=".", ms=1.6, mew=0, color=INK, alpha=0.45)


def _mark(axes: "Axes", x: float, y: float) -> None:
    axes.plot(x, y, "o", ms=8, mfc=ORANGE, mec=INK, mew=1.3, clip_on=False)
    side = 1 if x < np.mean(axes.get_xlim()) else -1
    where: dict[str, Any] = {"textcoords": "offset points", "ha": "left" if side > 0 else "right"}
    axes.annotate("this one", (x, y), (8 * side, 6), weight="bold", size=8.5, **where)


def _view(term: _DrawnTerm, axis: int) -> Floats:
    """Return the range to show. It always holds the marked shot."""
    edges, counts = term.edges[axis], np.moveaxis(term.counts, axis, 0)
    shares = counts.reshape(len(counts), -1).sum(axis=1).cumsum() / counts.sum()
    first, last = shares.searchsorted(_IN_VIEW)
    inner = [
        *(edges[[first + 1, last]] if last > first + 2 else edges),
        *term.values[axis : axis + 1],
    ]
    margin = 0.06 * (np.ptp(inner) if np.ptp(inner) > 1e-12 else 1)
    return np.array([min(inner) - margin, max(inner) + margin])


def _reaching(edges: Floats, view: Floats) -> Floats:
    """Return the edges within the view. The outer bins go on for ever, so they fill it."""
    within: Floats = np.concatenate([view[:1], edges[1:-1], view[1:]]).clip(*view)
    return within


def _rebinned(counts: Array, edges: Floats, bins: Floats) -> Floats:
    """Return the counts in equal `bins`, as shares of the fullest."""
    shares: Floats = np.diff(np.interp(bins, edges, np.append(0, counts.cumsum())))
    shares /= shares.max() or 1
    return shares


def _axis_name(feature: "Feature") -> str:
    return shortened(spoken(feature.name), 38) + (f" ({feature.unit})" if feature.unit else "")


def _two_lines(name: str) -> str:
    parts = spoken(name).replace(" & ", " &\n").split("\n")
    lines = parts if len(parts) > 1 else textwrap.wrap(parts[0], 31, max_lines=2, placeholder="…")
    return "\n".join(shortened(line, 32) for line in lines)
