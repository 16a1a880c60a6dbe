"""The smallest change of one feature that makes the runner-up win.

The logits change only where a feature crosses a cut, and there only by one step in one table.
So walking outwards over each feature's cuts tries every value that could matter.
"""

import math
from typing import Any

import numpy as np

from gaborscope.arrays import Floats, Indices
from gaborscope.features.status import Status
from gaborscope.jit import compiled
from gaborscope.model.artifact import Artifact

# So that rounding in the running sums cannot decide a tie.
_CLEAR_LEAD = 1e-9


class WhatWouldChange:
    """Changes of different features are compared in units of their spread in training."""

    def __init__(self, artifact: Artifact) -> None:
        tables, percentiles = artifact.tables, artifact.percentiles
        self._names, self._features = tables.names, artifact.recipe.features
        # A lone class competes with there being nothing, whose log-odds are 0.
        self._nothing = np.zeros(0 if tables.has_rivals else 1)
        self._names += (Status.NO_EXCITATION.value,) * len(self._nothing)
        self._spreads = np.maximum(percentiles[95] - percentiles[5], 1e-12)
        self._scores = np.concatenate([term.scores.ravel() for term in tables.terms])
        self._first_cells = np.cumsum([0, *(term.scores.size for term in tables.terms[:-1])])
        self._classes = np.repeat(range(len(tables.names)), [len(c.terms) for c in tables.classes])

        axes = [
            (cuts, column, index, math.prod(term.scores.shape[axis + 1 :]))
            for index, term in enumerate(tables.terms)
            for axis, (column, cuts) in enumerate(zip(term.columns, term.cuts, strict=True))
        ]
        cuts = np.concatenate([axis[0] for axis in axes])
        facts = np.repeat([axis[1:] for axis in axes], [len(axis[0]) for axis in axes], axis=0)
        order = np.lexsort((cuts, facts[:, 0]))
        self._cuts, self._steps = cuts[order], np.ascontiguousarray(facts[order, 1:])
        self._starts = facts[order, 0].searchsorted(np.arange(len(self._features) + 1))
        # An important feature soon gives a near win, which cuts the other walks short.
        firsts = [term.columns[0] for term in tables.terms]
        weights = [term.importance for term in tables.terms]
        self._columns = (-np.bincount(firsts, weights, len(self._features))).argsort()

    def fields(self, label: str, row: Floats, logits: Floats) -> dict[str, Any]:
        logits = np.concatenate([logits, self._nothing])
        ranked = (-logits).argsort().tolist()
        rival = ranked[1] if self._names[ranked[0]] == label else ranked[0]
        runner_up = self._names[rival]
        column, needed = _nearest_win(
            *(row, logits, rival, self._columns, self._spreads),
            *(self._starts, self._cuts, self._steps),
            *(self._first_cells, self._classes, self._scores),
        )
        if column < 0:
            sentence = f"The runner-up is {runner_up}. No change of one feature makes it win."
            return {"runner_up": runner_up, "sentence": sentence}
        feature, value = self._features[column], float(row[column])
        way, side = ("rises", "over") if needed > value else ("falls", "under")
        start, end = f"{value:.3g}", f"{needed:.3g}"
        end = f"just {side} {end}" if end == start else end
        return {
            "runner_up": runner_up,
            "possible": True,
            "feature": feature.name,
            "value": value,
            "needed": needed,
            "sentence": (
                f"The runner-up is {runner_up}. It wins if {feature.name.replace('_', ' ')} "
                f"{way} from {start} to {end} and nothing else changes. "
                f"At that value {feature.describe(needed)}."
            ),
        }


@compiled
def _nearest_win(
    row: Floats,
    logits: Floats,
    rival: int,
    columns: Indices,
    spreads: Floats,
    starts: Indices,
    cuts: Floats,
    steps: Indices,
    first_cells: Indices,
    classes: Indices,
    scores: Floats,
) -> tuple[int, float]:
    """Return the feature's column, or -1, and the value that it needs.

    `cuts` are sorted within each feature, whose first is at `starts`. Crossing one upwards moves
    the term `steps[cut, 0]` on by `steps[cut, 1]` cells of `scores`.
    """
    cells, next_up = first_cells.copy(), starts.copy()
    for column in range(len(row)):
        cut = starts[column]
        while cut < starts[column + 1] and cuts[cut] <= row[column]:
            cells[steps[cut, 0]] += steps[cut, 1]
            cut += 1
        next_up[column] = cut

    nearest, best_column, best_value = np.inf, -1, 0.0
    winner = logits.argmax()
    for column in columns:
        for way in (1, -1):
            moved, changed = cells.copy(), logits.copy()
            end = starts[column + 1] if way > 0 else starts[column] - 1
            for cut in range(next_up[column] - (way < 0), end, way):
                distance = abs(cuts[cut] - row[column]) / spreads[column]
                if distance >= nearest:
                    break
                term = steps[cut, 0]
                before = scores[moved[term]]
                moved[term] += way * steps[cut, 1]
                changed[classes[term]] += scores[moved[term]] - before
                # Several terms can share a cut, and then they all step at once.
                if changed[rival] <= changed[winner] or (
                    cut + way != end and cuts[cut + way] == cuts[cut]
                ):
                    continue
                ahead = 0
                for logit in changed:
                    ahead += changed[rival] > logit + _CLEAR_LEAD
                if ahead == len(changed) - 1:
                    nearest, best_column = distance, column
                    best_value = cuts[cut] if way > 0 else np.nextafter(cuts[cut], -np.inf)
    return best_column, best_value
