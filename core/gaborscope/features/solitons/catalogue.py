"""Every feature of an excitation: its name, unit and meaning, and where its value comes from.

Lengths are in the crop's pixels, and top is its higher rows.
"""

import math
from collections.abc import Callable
from operator import attrgetter
from typing import TYPE_CHECKING

from gaborscope.features.base import Feature
from gaborscope.features.geometry import MIDDLE_X, MIDDLE_Y
from gaborscope.features.solitons.dip_features import DIP_FEATURES

if TYPE_CHECKING:
    from gaborscope.features.solitons.excitation import Excitation

Getter = Callable[["Excitation"], float]
Wording = Callable[[float], str]
Group = dict[Feature, Getter]


def _ratio(comparison: str, first: str, second: str, logarithm: bool = False) -> Wording:
    def wording(value: float) -> str:
        ratio = math.exp(min(max(value, -20), 20)) if logarithm else max(value, 1e-9)
        more, less = (first, second) if ratio >= 1 else (second, first)
        return f"{comparison.format(f'{max(ratio, 1 / ratio):.2f}')} in {more} than in {less}"

    return wording


def _signed(positive: str, negative: str) -> Wording:
    return lambda value: (positive if value >= 0 else negative).format(abs(value))


def _unless_slight(limit: float, slight: Wording, marked: Wording) -> Wording:
    """Where two halves are alike, that is the news, and not which of them is ahead."""
    return lambda value: (slight if abs(value) < limit else marked)(value)


def _quadrant(name: str) -> tuple[Feature, Getter]:
    meaning = f"the filter's response at the dip's {name.replace('_', ' ')}"
    return Feature(name, "", meaning), attrgetter(f"response.quadrants.{name}")


def _quadrant_ratio(first: str, second: str) -> tuple[Feature, Getter]:
    places = [f"the {name.replace('_', ' ')}" for name in (first, second)]
    meaning = f"the filter's response in {places[0]} over that in {places[1]}"
    wording = _ratio("the filter responds {} times more strongly", *places)  # type: ignore[arg-type]
    both = attrgetter(f"response.quadrants.{first}", f"response.quadrants.{second}")

    def ratio(excitation: "Excitation") -> float:
        over, under = both(excitation)
        return float(over / max(under, 1e-9))

    return Feature(f"{first}_over_{second}", "", meaning, wording), ratio


def _half_differences(prefix: str, seen: str, getters: tuple[Getter, Getter, Getter]) -> Group:
    depth = Feature(
        f"{prefix}amplitude_difference",
        "",
        f"the logarithm of the dip's depth in the top half over that in the bottom{seen}",
        _unless_slight(
            0.15,
            lambda log: (
                f"the dip is about as deep in both halves{seen} (ratio {math.exp(log):.2f})"
            ),
            _ratio("the dip is {} times deeper", "the top half", f"the bottom half{seen}", True),
        ),
    )
    shift = Feature(
        f"{prefix}centre_difference",
        "px",
        f"the dip's column in the top half less that in the bottom{seen}",
        _unless_slight(
            0.5,
            f"the dip lines up in the two halves{seen} (offset {{:+.2f}} px)".format,
            _signed(
                f"the dip lies {{:.1f}} px further right in the top half than in the bottom{seen}",
                f"the dip lies {{:.1f}} px further left in the top half than in the bottom{seen}",
            ),
        ),
    )
    twist = Feature(
        f"{prefix}skew_difference",
        "per px",
        f"the dip's skew over its width in the top half, less that in the bottom{seen}",
        _unless_slight(
            0.15,
            f"the shoulders hardly twist between the halves{seen} ({{:+.2f}} per px)".format,
            _signed(
                "the shoulders twist counter-clockwise by {:.2f} per px between the halves" + seen,
                "the shoulders twist clockwise by {:.2f} per px between the halves" + seen,
            ),
        ),
    )
    return dict(zip((depth, shift, twist), getters, strict=True))


def _of_dip(*names: str) -> Group:
    """Take features that the detector also reads."""
    columns = {feature.name: column for column, feature in enumerate(DIP_FEATURES)}

    def getter(column: int) -> Getter:
        return lambda e: e.dip[column]

    return {DIP_FEATURES[columns[name]]: getter(columns[name]) for name in names}


(_OVER_TEXTURE,) = _of_dip("over_texture").values()
_ANGLE_ERROR = Feature(
    "angle_error",
    "degrees",
    "the standard error of the trap's axis",
    _unless_slight(
        0.05, lambda _: "the trap's axis is known", "the trap's axis is uncertain by {:.1f}°".format
    ),
    of_measurement=True,
)
_NOISE = Feature(
    "noise_over_depth",
    "",
    "the cloud's lumps and noise over the dip's depth",
    "the cloud's lumps and noise are {:.1%} of the dip's depth".format,
    of_measurement=True,
)
_DIP_X = Feature(
    "dip_x",
    "px",
    "the column where the dip is deepest",
    lambda x: f"the dip is deepest in column {x:.0f} of the crop, whose middle is {MIDDLE_X:.0f}",
)
_DIP_Y = Feature(
    "dip_y",
    "px",
    "the row where the dip is deepest",
    lambda y: f"the dip is deepest in row {y:.0f} of the crop, whose middle is {MIDDLE_Y:.0f}",
)
_AMPLITUDE = Feature(
    "log_amplitude",
    "",
    "the logarithm of the dip's amplitude",
    lambda log: f"the dip's amplitude is {math.exp(log):.3g} (logarithm {log:.2f})",
)
_SHOULDER = Feature(
    "log_shoulder",
    "",
    "the logarithm of the shoulders' height",
    lambda log: f"the shoulders' factor is {math.exp(log):.3g} (logarithm {log:.2f})",
)

GROUPS: dict[str, Group] = {
    "GF": {
        **dict(map(_quadrant, ("top_left", "top_right", "bottom_left", "bottom_right"))),
        _DIP_X: lambda e: e.response.x,
        _DIP_Y: lambda e: e.response.y,
    },
    "ratios": dict(
        [
            _quadrant_ratio("top_left", "bottom_left"),
            _quadrant_ratio("top_right", "bottom_right"),
            _quadrant_ratio("top_left", "top_right"),
            _quadrant_ratio("bottom_left", "bottom_right"),
        ]
    ),
    "PF": {
        _AMPLITUDE: lambda e: e.hats.whole.log_amplitude,
        Feature("centre", "px", "the dip's fitted centre"): lambda e: e.hats.whole.centre,
        Feature("width", "px", "the dip's width"): lambda e: e.hats.whole.width,
        _SHOULDER: lambda e: e.hats.whole.log_shoulder,
        Feature("skew", "", "the dip's skew, positive if its left shoulder is higher"): lambda e: (
            e.hats.whole.skew
        ),
    },
    "half_fits": _half_differences(
        "",
        "",
        (
            lambda e: e.hats.amplitude_difference,
            lambda e: e.hats.centre_difference,
            lambda e: e.hats.skew_difference,
        ),
    ),
    "half_filters": _half_differences(
        "gabor_",
        ", as the filters see it",
        (
            lambda e: math.log(e.halves.top.depth / e.halves.bottom.depth),
            lambda e: e.halves.top.shift - e.halves.bottom.shift,
            lambda e: e.halves.top.lopsidedness - e.halves.bottom.lopsidedness,
        ),
    ),
    "doubt": {_ANGLE_ERROR: lambda e: e.axis.error, _NOISE: lambda e: 1 / _OVER_TEXTURE(e)},
    "flow": _of_dip(
        *("contrast", "balance", "floor", "half_floor", "prominence", "beyond"),
        *("width_over_thickness", "width_over_length", "offset"),
        *("unevenness", "raggedness", "extent", "twist", "lopsidedness", "bow"),
        *("core_contrast", "core_offset", "core_twist", "core_focus"),
    ),
}
GROUPS["EGF"] = GROUPS["GF"] | GROUPS["ratios"]

CATALOGUE = {
    feature.name: (feature, getter)
    for group in GROUPS.values()
    for feature, getter in group.items()
}
