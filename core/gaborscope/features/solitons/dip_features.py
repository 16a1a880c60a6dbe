"""What is measured of each candidate dip, in the order in which `dips` computes it.

A dip's width is the σ of the hat that suits its filter, and its depth is that filter's response.
"""

from gaborscope.features.declaration import Feature


def _times(name: str, what: str) -> Feature:
    wording = f"the dip is {{:.3g}} times as deep as {what}".format
    return Feature(name, "", f"the dip's depth over that of {what}", wording)


def _share(name: str, meaning: str, wording: str) -> Feature:
    return Feature(name, "", meaning, wording.format)


DEPTH = (
    _share("contrast", "the dip's depth over the density", "the dip takes {:.0%} of the density"),
    _share(
        "half_contrast",
        "the dip's depth over the density, in its deeper half",
        "the dip takes {:.0%} of the density in its deeper half",
    ),
    _share(
        "balance",
        "the dip's depth in its shallower half over that in its deeper half",
        "one half of the dip is {:.0%} as deep as the other",
    ),
    _share(
        "half_floor",
        "the density above the fitted cloud's, at the bottom of the dip's deeper half",
        "in its deeper half, the dip's bottom lies {:+.0%} from the smooth cloud",
    ),
)
SIZE = (
    Feature("offset", "radii", "the dip's distance from the cloud's centre"),
    Feature("sampled_width", "px", "the dip's width in the upright image"),
    _share(
        "width_over_length",
        "the dip's width over the cloud's radius along its axis",
        "the dip's width is {:.1%} of the cloud's radius along its axis",
    ),
    _share(
        "width_over_thickness",
        "the dip's width over the cloud's radius across its axis",
        "the dip's width is {:.1%} of the cloud's radius across its axis",
    ),
    _share(
        "sharpness",
        "the response of a filter half as wide, over the best one's",
        "a filter half as wide answers the dip {:.0%} as strongly",
    ),
    _share(
        "breadth",
        "the response of a filter twice as wide, over the best one's",
        "a filter twice as wide answers the dip {:.0%} as strongly",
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
        "the cloud departs from a parabola by {:.2g} optical depth",
    ),
)
CROSSING = (
    _share(
        "beyond",
        "the dip's depth beyond the cloud's rim over that within it",
        "beyond the cloud's rim the dip is {:.0%} as deep",
    ),
    _share(
        "unevenness",
        "how far the dip's depth strays from following the density, over that depth",
        "across the cloud, the dip's depth strays by {:.0%} from following the density",
    ),
    _share(
        "raggedness",
        "how abruptly the dip's depth changes across the cloud, over that depth",
        "the dip's depth jumps by {:.0%} from one band of the cloud to the next",
    ),
    _share(
        "extent",
        "the share of the cloud's thickness that the dip crosses",
        "the dip crosses {:.0%} of the cloud",
    ),
    _share(
        "twist",
        "the difference between the dip's two pairs of diagonal shoulders, over its depth",
        "the shoulders twist between the cloud's halves by {:.0%} of the depth",
    ),
    _share(
        "lopsidedness",
        "the difference between the dip's left and right side, over its depth",
        "the dip's sides differ all across the cloud, by {:.0%} of its depth",
    ),
    _share(
        "bow",
        "how far the dip's ends lie ahead of its middle, in widths",
        "the dip's ends bow by {:.2f} of its width",
    ),
)
CORE = (
    _share(
        "core_contrast",
        "the dip's depth over the density, where that is greatest",
        "at its deepest the dip takes {:.0%} of the density",
    ),
    Feature("core_offset", "radii", "the distance of the dip's deepest point from the axis"),
    _share(
        "core_twist",
        "the twist of the shoulders around the dip's deepest point, over its depth there",
        "around its deepest point the shoulders twist by {:.0%} of the depth",
    ),
    _share(
        "core_focus",
        "the dip's mean contrast over that at its deepest point",
        "on average the dip has {:.0%} of the contrast of its deepest point",
    ),
)
SIDES = (
    _share(
        "floor",
        "the density above the fitted cloud's, at the dip's bottom",
        "the dip's bottom lies {:+.0%} from the smooth cloud",
    ),
    _share(
        "low_shoulder",
        "the density above the fitted cloud's, on the dip's lower shoulder",
        "the lower shoulder lies {:+.0%} from the smooth cloud",
    ),
    _share(
        "high_shoulder",
        "the density above the fitted cloud's, on the dip's higher shoulder",
        "the higher shoulder lies {:+.0%} from the smooth cloud",
    ),
    _share(
        "recovery",
        "the density's rise on the dip's lower side over that on its higher side",
        "on one side the density recovers {:.0%} as far as on the other",
    ),
    _share(
        "step",
        "the difference in density between the far sides of the dip",
        "the cloud is {:.0%} denser on one side of the dip than on the other",
    ),
)
NEIGHBOURS = (
    _times("over_neighbour", "a ripple that its neighbour could leave there"),
    Feature("neighbour_distance", "of its widths", "the distance to the strongest neighbour"),
    _share(
        "width_over_neighbour",
        "the dip's width over its strongest neighbour's",
        "the dip is {:.2g} times as wide as its strongest neighbour",
    ),
    _share(
        "neighbour_contrast",
        "the strongest neighbour's depth over the density",
        "its strongest neighbour takes {:.0%} of the density",
    ),
    _share(
        "echo",
        "the depth at the same distance on the neighbour's other side, over the dip's",
        "on its neighbour's other side there is an echo {:.0%} as deep",
    ),
    _times("over_strongest", "the cloud's strongest dip"),
    _share(
        "crowd",
        "the number of other dips that are about as strong",
        "about {:.1f} other dips are as strong",
    ),
)
DIP_FEATURES = (*DEPTH, *SIZE, *CHANCE, *CROSSING, *CORE, *SIDES, *NEIGHBOURS)
