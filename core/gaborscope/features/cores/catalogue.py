"""What is measured of a hole. A reason quotes each meaning alone, with its value.

Ripples are the sound and noise of a cloud. They are measured by its bumps, which no core makes.
A clear hole is deep, has a closed rim, and stands well out of the ripples.
"""

from gaborscope.features.base import Feature


class _Ratio(Feature):
    """Its meaning is "A over B", which is said as "A is 40% of B" or "A is 3.2 times B"."""

    def describe(self, value: float) -> str:
        subject, _, reference = self.meaning.partition(" over ")
        size = f"{value:,.1f} times" if value >= 1 else f"{value:.{0 if value >= 0.1 else 1}%} of"
        return f"{subject} is {size} {reference}"


class _Count(Feature):
    """Doubtful holes count in part, so its value is no whole number."""

    def describe(self, value: float) -> str:
        return f"{self.meaning} is about {value:.0f}"


# In the order in which `holes` computes them.
OWN_FEATURES = (
    Feature("hole_width", "px", "the hole's width at half depth"),
    _Ratio("hole_depth", "", "the hole's depth over the density around it"),
    _Ratio("hole_contrast", "", "the depth of the hole's round part over the density around it"),
    _Ratio("hole_floor", "", "the density at the hole's centre over the cloud's peak"),
    _Ratio("hole_surround", "", "the density around the hole over the cloud's peak"),
    Feature("hole_roundness", "", "the roundness of the hole's bottom, from 0 for a stripe to 1"),
    Feature("rim_roundness", "", "the roundness of the hole's rim, from 0 for a stripe to 1"),
    _Ratio("rim_closure", "", "the rise to the lowest point of the hole's rim over its depth"),
    _Ratio("rim_pass", "", "the rise along the lowest line through the hole over its depth"),
    _Ratio("far_pass", "", "the rise far along the lowest line through the hole over its depth"),
    _Ratio("rim_scatter", "", "the unevenness of the hole's rim over its depth"),
    _Ratio("rim_overshoot", "", "the height of any bright ring around the hole over its depth"),
    _Ratio("far_depth", "", "the hole's depth over the density beyond its rim"),
    _Ratio("edge_clearance", "", "the least density beyond the hole's rim over that on the rim"),
    _Ratio("hole_prominence", "", "the hole's depth over the cloud's usual ripple of that size"),
    _Ratio("local_prominence", "", "the hole's depth over the nearby ripples of that size"),
    _Ratio("hole_excess", "", "the depth of holes of this size over the ripples' height"),
    _Ratio("cloud_texture", "", "the usual ripple of the hole's size over the cloud's peak"),
    _Ratio("hole_sharpness", "", "the rise just beside the hole's centre over its depth"),
    _Ratio("hole_lead", "", "the hole's depth over the cloud's largest ripple of that size"),
    _Ratio("contrast_lead", "", "the hole's depth over the largest ripple likely at that density"),
    _Ratio("rim_share", "", "the closed part of the hole's rim over the whole rim"),
    _Ratio("best_depth", "", "the hole's depth over the density on its highest opposite sides"),
    _Ratio("rim_tilt", "", "the tilt of the hole's rim over the density there"),
    _Ratio("side_scatter", "", "the unevenness of the hole's walls over its depth"),
    _Ratio("finer_response", "", "the response of a filter half as wide over the best filter's"),
    _Ratio("wider_response", "", "the response of a filter twice as wide over the best filter's"),
)
# In the order in which `company` computes them.
COMPANY_FEATURES = (
    _Ratio("hole_size", "", "the hole's width over the cloud's radius"),
    _Ratio("cloud_aspect", "", "the cloud's breadth over its length"),
    Feature("cloud_radius", "px", "the cloud's radius"),
    _Ratio("cloud_grain", "", "the cloud's finest noise over its peak"),
    _Ratio("cloud_excess", "", "the depth of the cloud's best holes over its ripples' height"),
    _Ratio("relative_width", "", "the hole's width over that of the other clear holes"),
    _Ratio("relative_contrast", "", "the hole's contrast over that of the other clear holes"),
    _Count("like_holes", "", "the number of other clear holes of this width"),
    _Count("near_holes", "", "the number of clear holes within six widths of this one"),
    _Count("leading_holes", "", "the number of other holes of this width deeper than any ripple"),
    _Count("stronger_holes", "", "the number of deeper holes of this width"),
    _Count("twin_holes", "", "the number of holes of this width and depth"),
    Feature("twin_roundness", "", "the roundness of holes like this, from 0 for a stripe to 1"),
    _Ratio("twin_prominence", "", "the depth of holes like this one over the ripples near them"),
    _Ratio("usual_depth", "", "the depth of the clearest holes over the density around them"),
    _Ratio("relative_depth", "", "the hole's depth over that of the cloud's clearest holes"),
    Feature("hole_oddness", "", "the hole's difference from the clearest holes (0 for none)"),
    Feature("vouched_depth", "", "the hole's depth, weighted by how far such holes outdo ripples"),
    _Ratio("hole_overlap", "", "the depth of other holes that overlap this one over its own"),
)
HOLE_FEATURES = OWN_FEATURES + COMPANY_FEATURES
COLUMNS = {feature.name: column for column, feature in enumerate(HOLE_FEATURES)}
WIDTH, DEPTH = COLUMNS["hole_width"], COLUMNS["hole_depth"]
