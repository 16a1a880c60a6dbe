"""What is measured of a hole. A reason quotes each meaning alone, before "is" and its value."""

from gaborscope.features.declaration import Feature

# In the order in which `holes` computes them.
OWN_FEATURES = (
    Feature("hole_width", "px", "the hole's width at half depth"),
    Feature("hole_depth", "", "the share of the density that is missing at the hole's centre"),
    Feature("hole_contrast", "", "the ratio of the round filter's response to the density there"),
    Feature("hole_floor", "", "the density at the hole's centre as a share of the cloud's peak"),
    Feature("hole_surround", "", "the density around the hole as a share of the cloud's peak"),
    Feature("hole_roundness", "", "the roundness of the hole's bottom, from 0 for a stripe to 1"),
    Feature("rim_roundness", "", "the roundness of the hole's rim, from 0 for a stripe to 1"),
    Feature("rim_closure", "", "the height of the lowest point of the hole's rim, in hole depths"),
    Feature("rim_pass", "", "the height of the lowest pass over the hole's rim, in hole depths"),
    Feature("far_pass", "", "the height of the lowest valley that leaves the hole, in hole depths"),
    Feature("rim_scatter", "", "the unevenness of the rim as a share of the hole's depth"),
    Feature("rim_overshoot", "", "the height of any bright ring around the hole, in hole depths"),
    Feature("far_depth", "", "the hole's depth as a share of the density beyond its rim"),
    Feature("edge_clearance", "", "the ratio of the thinnest cloud beyond the hole to its rim"),
    Feature("hole_prominence", "", "the ratio of the hole's depth to the usual bump of that size"),
    Feature("local_prominence", "", "the ratio of the hole's depth to nearby bumps of that size"),
    Feature("hole_excess", "", "the ratio of the cloud's holes to its bumps at this hole's size"),
    Feature("cloud_texture", "", "the ratio of the usual bump of this size to the cloud's peak"),
    Feature("hole_sharpness", "", "the rise just beside the hole's centre as a share of its depth"),
    Feature("hole_lead", "", "the ratio of the hole's depth to the highest bump of that size"),
    Feature("contrast_lead", "", "the ratio of the hole's depth to the deepest sound likely there"),
    Feature("rim_share", "", "the share of the hole's rim that is closed"),
    Feature("best_depth", "", "the hole's depth as a share of its two highest opposite sides"),
    Feature("rim_tilt", "", "the tilt of the hole's rim as a share of the density there"),
    Feature("side_scatter", "", "the unevenness of the hole's sides as a share of its depth"),
    Feature("finer_response", "", "the hole's relative response to a filter half as wide"),
    Feature("wider_response", "", "the hole's relative response to a filter twice as wide"),
)
# In the order in which `company` computes them. A clear hole is deep, closed and prominent.
COMPANY_FEATURES = (
    Feature("hole_size", "", "the hole's width as a share of the cloud's radius"),
    Feature("cloud_aspect", "", "the ratio of the cloud's breadth to its length"),
    Feature("cloud_radius", "px", "the cloud's radius"),
    Feature("cloud_grain", "", "the height of the cloud's finest bumps as a share of its peak"),
    Feature("cloud_excess", "", "the largest ratio of the cloud's holes to its bumps at any size"),
    Feature("relative_width", "", "the ratio of the hole's width to that of other clear holes"),
    Feature(
        "relative_contrast", "", "the ratio of the hole's contrast to that of other clear holes"
    ),
    Feature("like_holes", "", "the number of other clear holes as wide as this one"),
    Feature("near_holes", "", "the number of clear holes within six widths of this one"),
    Feature("leading_holes", "", "the number of other holes of this width that outdo every bump"),
    Feature("stronger_holes", "", "the number of stronger holes as wide as this one"),
    Feature("twin_holes", "", "the number of holes as wide and as strong as this one"),
    Feature("twin_roundness", "", "the mean roundness of the holes that look like this one"),
    Feature("twin_prominence", "", "the mean ratio of depth to nearby bumps among holes like this"),
    Feature(
        "usual_depth", "", "the share of the density that is missing in the cloud's clearest holes"
    ),
    Feature("relative_depth", "", "the ratio of the hole's depth to that of the clearest holes"),
    Feature(
        "hole_oddness", "", "the hole's difference from the clearest holes in width and strength"
    ),
    Feature("vouched_depth", "", "the hole's depth times the ratio of holes to bumps at its size"),
    Feature("hole_overlap", "", "the relative depth of other holes that reach over this one"),
)
HOLE_FEATURES = OWN_FEATURES + COMPANY_FEATURES
COLUMNS = {feature.name: column for column, feature in enumerate(HOLE_FEATURES)}
WIDTH, DEPTH = COLUMNS["hole_width"], COLUMNS["hole_depth"]
