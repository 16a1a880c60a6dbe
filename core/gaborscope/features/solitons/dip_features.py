"""What is measured of each candidate dip, in the order in which `dips` computes it.

A dip's width is the σ of the hat that suits its filter, and its depth is that filter's response.
"""

from math import nextafter

from gaborscope.features.base import Feature

# Stands for a ratio to a neighbour that is not there.
ALONE = 30.0


def _times(name: str, what: str) -> Feature:
    meaning = f"the dip's depth over that of {what}"
    less = f"the dip is only {{:.0%}} as deep as {what}"
    return _share(name, meaning, f"the dip is {{:,.1f}} times as deep as {what}", (1, less))


def _share(
    name: str, meaning: str, usual: str, *under: tuple[float, str], unit: str = ""
) -> Feature:
    """A value under one of the limits takes the first such wording. Each gets the value's size."""

    def wording(value: float) -> str:
        return next((text for limit, text in under if value < limit), usual).format(abs(value))

    return Feature(name, unit, meaning, wording)


def _level(name: str, place: str, subject: str) -> Feature:
    meaning = f"the density above the fitted cloud's, {place}"
    above, below = (
        f"{subject} lies {{:.0%}} {side} the smooth cloud" for side in ("above", "below")
    )
    return _share(name, meaning, above, (0, below))


DEPTH = (
    _share(
        "contrast",
        "the dip's depth over the density",
        "the dip's depth is {:.0%} of the density around it",
        (0, "summed across the cloud, the dip is a bump of {:.0%} of the density"),
    ),
    _share(
        "half_contrast",
        "the dip's depth over the density, in its deeper half",
        "in its deeper half, the dip's depth is {:.0%} of the density around it",
    ),
    _share(
        "balance",
        "the dip's depth in its shallower half over that in its deeper half",
        "the dip is about as deep on both sides of the axis (ratio {:.2f})",
        (0, "the dip lies on one side of the axis, and the other has a bump {:.0%} as large"),
        (0.85, "the dip is only {:.0%} as deep on one side of the axis as on the other"),
    ),
    _level(
        "half_floor",
        "at the bottom of the dip's deeper half",
        "in its deeper half, the dip's bottom",
    ),
)
SIZE = (
    _share(
        "offset",
        "the dip's distance from the cloud's centre",
        "the dip lies near the cloud's tip, {:.0%} of the way from its centre",
        (0.75, "the dip lies well within the cloud, {:.0%} of the way from its centre to its tip"),
        unit="radii",
    ),
    _share(
        "sampled_width",
        "the dip's width in the upright image",
        "the dip's width is {:.1f} px in the upright image",
        unit="px",
    ),
    _share(
        "width_over_length",
        "the dip's width over the cloud's radius along its axis",
        "the dip's width is {:.1%} of the cloud's axial radius",
    ),
    _share(
        "width_over_thickness",
        "the dip's width over the cloud's radius across its axis",
        "the dip's width is {:.1%} of the cloud's transverse radius",
    ),
    _share(
        "sharpness",
        "the response of a filter half as wide, over the best one's",
        "a filter half as wide finds {:.0%} of the dip's depth",
        (0, "a filter half as wide finds a bump in the dip, {:.0%} as large"),
    ),
    _share(
        "breadth",
        "the response of a filter twice as wide, over the best one's",
        "a filter twice as wide finds {:.0%} of the dip's depth",
        (0, "the dip sits on a wider bump, {:.0%} as large"),
    ),
)
CHANCE = (
    _times("over_texture", "the cloud's lumps and noise"),
    _times("over_profile", "the usual ripple along the cloud"),
    _times("over_background", "the fringes and noise beyond the cloud"),
    _times("over_surroundings", "the lumps and rings on both sides of it"),
    _share(
        "misfit",
        "the cloud's mean distance from a parabola, in optical depth at a peak of 2",
        "the cloud departs from its smooth fit by {:.2f}, where its peak is 2",
    ),
)
CROSSING = (
    _share(
        "beyond",
        "the dip's depth beyond the cloud's rim over that within it",
        "the dip goes on beyond the cloud's rim, {:.0%} as deep",
        (-0.1, "beyond the cloud's rim the dip turns into a bump, {:.0%} as large"),
        (0.1, "the dip ends at the cloud's rim (beyond it, {:.0%} is left)"),
    ),
    _share(
        "unevenness",
        "how far the dip's depth strays from following the density, over that depth",
        "the dip is uneven across the cloud, by {:.0%} of its depth",
        (0.2, "the dip's depth follows the density across the cloud, to within {:.0%}"),
    ),
    _share(
        "raggedness",
        "how abruptly the dip's depth changes across the cloud, over that depth",
        "the dip's depth jumps by {:.0%} over short steps across the cloud",
        (0.3, "the dip's depth changes smoothly across the cloud, with kinks of {:.0%}"),
    ),
    _share(
        "extent",
        "the share of the cloud's thickness that the dip crosses",
        "the dip is equally deep across {:.0%} of the cloud's thickness, however thin the gas",
        (0, "across the cloud's thickness there is more bump than dip"),
        (0.97, "the dip crosses about {:.0%} of the cloud's thickness"),
    ),
    _share(
        "twist",
        "the difference between the dip's two pairs of diagonal shoulders, over its depth",
        "the dip's shoulders are brighter on one diagonal, by {:.0%} of its depth",
        (0.05, "the dip's shoulders are alike on both diagonals, to {:.1%} of its depth"),
        (0.1, "the dip's shoulders are only a little brighter on one diagonal, by {:.0%}"),
    ),
    _share(
        "lopsidedness",
        "the difference between the dip's left and right side, over its depth",
        "the dip's left and right sides differ by {:.0%} of its depth",
    ),
    _share(
        "bow",
        "how far the dip's ends lie ahead of its middle, in widths",
        "the dip is bowed by about {:.2f} of its width",
        (0.1, "the dip is hardly bowed ({:.2f} of its width)"),
    ),
)
CORE = (
    _share(
        "core_contrast",
        "the dip's depth over the density, where that is greatest",
        "at its deepest point the dip has a contrast of {:.0%}",
    ),
    _share(
        "core_offset",
        "the distance of the dip's deepest point from the axis",
        "the dip's deepest point lies {:.0%} of the way from the axis to the rim",
        unit="radii",
    ),
    _share(
        "core_twist",
        "the twist of the shoulders around the dip's deepest point, over its depth there",
        "around the deepest point one diagonal is brighter, by {:.0%} of the depth",
        (0.05, "around the deepest point both diagonals are alike, to {:.1%} of the depth"),
    ),
    _share(
        "core_focus",
        "the dip's mean contrast over that at its deepest point",
        "across the cloud the dip keeps {:.0%} of the contrast of its deepest point",
        (0, "away from its deepest point the dip turns into a bump"),
        (0.5, "the dip is more spot than stripe: it averages {:.0%} of its deepest contrast"),
    ),
)
SIDES = (
    _level("floor", "at the dip's bottom", "the dip's bottom"),
    _level("low_shoulder", "on the dip's lower shoulder", "the dip's lower shoulder"),
    _level("high_shoulder", "on the dip's higher shoulder", "the dip's higher shoulder"),
    _share(
        "recovery",
        "the density's rise on the dip's lower side over that on its higher side",
        "the density rises {:.0%} as far on one side of the dip as on the other",
        (0.01, "the density rises on only one side of the dip"),
    ),
    _share(
        "step",
        "the difference in density between the far sides of the dip",
        "the density steps by {:.0%} from one side of the dip to the other",
    ),
)
VALLEY = (
    _share(
        "prominence",
        "the density's rise from the dip to its lower side, over the density there",
        "the dip's bottom lies {:.0%} below its lower side",
        (0, "the density falls on past the dip, by {:.0%}"),
    ),
    _share(
        "half_prominence",
        "the density's rise from the dip to its lower side, in the dip's deeper half",
        "in its deeper half, the dip's bottom lies {:.0%} below its lower side",
        (0, "even in its deeper half, the density falls on past the dip, by {:.0%}"),
    ),
    _share(
        "atoms_beyond",
        "the share of the atoms between the dip and the cloud's nearer end",
        "{:.1%} of the atoms lie between the dip and the cloud's end",
    ),
)
PIXEL_LINES = (
    _share(
        "abruptness",
        "the dip's steepest step between two pixels, over its depth per width",
        "the dip's edge is {:.1f} times as steep as a smooth dip's",
    ),
    _times("over_line_noise", "the noise between the sensor's lines"),
)
NEIGHBOURS = (
    _share(
        "over_neighbour",
        "the dip's depth over that of a ripple that its neighbour could leave there",
        "no neighbour could leave a ripple anywhere near as deep as the dip",
        (1, "the dip is only {:.0%} as deep as a ripple that its neighbour could leave there"),
        (ALONE, "the dip is {:.1f} times as deep as a ripple that its neighbour could leave there"),
    ),
    _share(
        "neighbour_distance",
        "the distance to the strongest neighbour",
        "the dip has no neighbour within {:.0f} widths",
        (ALONE, "the dip lies {:.1f} of its neighbour's widths from that neighbour"),
        unit="of its widths",
    ),
    _share(
        "width_over_neighbour",
        "the dip's width over its strongest neighbour's",
        "the dip is {:.1f} times as wide as its strongest neighbour",
        (1, "the dip is {:.0%} as wide as its strongest neighbour"),
        (nextafter(1, 2), "the dip has no neighbour of another width"),
    ),
    _share(
        "neighbour_contrast",
        "the strongest neighbour's depth over the density",
        "the depth of the dip's strongest neighbour is {:.0%} of the density",
        (0.005, "the dip has no neighbour to speak of"),
    ),
    _share(
        "echo",
        "the depth at the same distance on the neighbour's other side, over the dip's",
        "the dip has a twin {:.0%} as deep on its neighbour's other side, as a ripple would",
        (0.3, "the dip has no clear twin on the other side of a neighbour"),
    ),
    _share(
        "over_strongest",
        "the dip's strength over that of the cloud's strongest dip",
        "no dip in the cloud is stronger",
        (1, "the dip is {:.0%} as strong as the cloud's strongest"),
    ),
    _share(
        "crowd",
        "the number of other dips that are about as strong",
        "about {:.0f} other dips are similarly strong",
        (0.5, "no other dip is of similar strength"),
        (1.5, "about one other dip is similarly strong"),
    ),
)
DIP_FEATURES = (
    *DEPTH,
    *SIZE,
    *CHANCE,
    *CROSSING,
    *CORE,
    *SIDES,
    *VALLEY,
    *PIXEL_LINES,
    *NEIGHBOURS,
)
