"""An apparatus file, from the answers to a few of its shots."""

import json
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from gaborscope.apparatus import Apparatus
from gaborscope.errors import InvalidInputError
from gaborscope.features.geometry import wrapped
from gaborscope.model.answers import Prediction

# In radii: room for the cloud to wander and grow, and for its halo and some background.
_ROOM = 3.0
# In degrees. A canted soliton leans less than this against the trap.
_AGREEING = 10.0
# What no picture tells, with values to show the form.
_TO_FILL_IN = {
    "pixel_um": "1.0  # at the atoms; [x, y] for oblong pixels",
    "species": '"Rb87"',
    "saturation_counts": "3000",
}
_TRAP = {"frequencies_hz": "[9.1, 94.5, 153]", "atoms": "2.4e5", "flight_ms": "15"}


def proposed_file(answers: list[Prediction], given: Apparatus) -> str:
    if not (clouds := [answer for answer in answers if answer.cloud.radius_x]):
        raise InvalidInputError("No shot shows a whole cloud, so there is nothing to propose.")
    keys = given.model_dump(exclude={"name"}, exclude_none=True)
    trap = keys.pop("trap", {})
    lines = [f"# Proposed from {len(clouds)} of {len(answers)} shots."]
    if given.angle is None:
        lines.append(_angle_line(clouds))
    if given.region is None:
        lines.append(f"region = {_region(clouds, is_stacked=bool(given.stacked))}")
    lines += [*_lines(keys, _TO_FILL_IN), "", "[trap]" if trap else "# [trap]  # for simulate"]
    return "\n".join([*lines, *_lines(trap, _TRAP), ""])


def _lines(keys: dict[str, Any], examples: dict[str, str]) -> Iterator[str]:
    """JSON writes numbers, text and lists as TOML does."""
    yield from (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in keys.items())
    yield from (f"# {key} = {value}" for key, value in examples.items() if key not in keys)


def _angle_line(clouds: list[Prediction]) -> str:
    """Take the median on a circle of 180 degrees. Only a stripe tells the axis from the other."""
    angles = [one.angle for one in clouds if one.count] or [one.angle for one in clouds]
    central = min(angles, key=lambda angle: sum(abs(wrapped(a - angle)) for a in angles))
    near = [turn for angle in angles if abs(turn := wrapped(angle - central)) < _AGREEING]
    angle = round(wrapped(central + float(np.median(near))), 1)
    note = f"{len(near)} of {len(angles)} shots agree, and scatter by {np.std(near):.1f} degrees"
    if not any(one.count for one in clouds):
        note = "no shot has a stripe, so this is the cloud's long axis: check it"
    return f"angle = {angle}  # {note}"


def _region(clouds: list[Prediction], is_stacked: bool) -> list[int]:
    centres = np.array([(one.cloud.x, one.cloud.y) for one in clouds])
    reaches = _ROOM * np.array([*map(_reach, clouds)])
    first, last = (centres - reaches).min(axis=0), (centres + reaches).max(axis=0)
    # A stacked frame's shape does not say where in the picture it ends.
    ends = None if is_stacked else np.max([one.shape[::-1] for one in clouds], axis=0) - 1
    return [int(edge) for edge in (*first.clip(0), *last.clip(0, ends))]


def _reach(answer: Prediction) -> tuple[float, float]:
    cos, sin = math.cos(math.radians(answer.angle)), math.sin(math.radians(answer.angle))
    along, across = answer.cloud.radius_x, answer.cloud.radius_y
    return math.hypot(along * cos, across * sin), math.hypot(along * sin, across * cos)
