"""What is measured of a hole. Densities are shares of the cloud's peak."""

from gaborscope.features.declaration import Feature

# In the order in which `holes` computes them.
HOLE_FEATURES = (
    Feature("hole_width", "px", "the hole's full width at half depth"),
    Feature("hole_depth", "", "the share of the density that is missing at its centre"),
    Feature("hole_contrast", "", "the round filter's response over the density around the hole"),
    Feature("hole_floor", "", "the density at its centre, as a share of the cloud's peak"),
    Feature("hole_surround", "", "the density around it, as a share of the cloud's peak"),
    Feature("hole_roundness", "", "the roundness of its bottom, from 0 for a stripe to 1"),
    Feature("rim_roundness", "", "the roundness of its rim, from 0 for a stripe to 1"),
    Feature("rim_closure", "", "the height of its rim's lowest point, in depths"),
    Feature("rim_pass", "", "the height of the lowest line through it, at the rim, in depths"),
    Feature("far_pass", "", "the height of the lowest line through it, further out, in depths"),
    Feature("rim_scatter", "", "the unevenness of its rim, in depths"),
    Feature("rim_overshoot", "", "the height of a bright ring around it, in depths"),
    Feature("far_depth", "", "its depth against the cloud beyond its rim"),
    Feature("edge_clearance", "", "the thinnest cloud beyond its rim, over the density around it"),
    Feature("hole_prominence", "", "its depth over the bumps of its size in the cloud"),
    Feature("local_prominence", "", "its depth over the bumps of its size nearby"),
    Feature("hole_excess", "", "the size of the cloud's holes over that of its bumps"),
    Feature("cloud_texture", "", "the height of the cloud's bumps of this size"),
    Feature("hole_sharpness", "", "the rise next to its centre, in depths"),
    Feature("hole_lead", "", "its depth over the height of the cloud's highest bump of its size"),
    Feature("contrast_lead", "", "the same, where the bump is scaled to the density here"),
    Feature("hole_size", "", "its width over the cloud's radius"),
    Feature("cloud_aspect", "", "the cloud's breadth over its length"),
    Feature("relative_width", "", "its width over that of the cloud's other plain holes"),
    Feature("relative_contrast", "", "its contrast over that of the cloud's other plain holes"),
    Feature("like_holes", "", "the number of other plain holes of its width"),
    Feature("plainer_holes", "", "the number of holes that are plainer"),
    Feature("near_holes", "", "the number of plain holes within six widths"),
    Feature("cloud_radius", "px", "the cloud's radius"),
    Feature("cloud_grain", "", "the height of the cloud's finest bumps"),
    Feature("cloud_excess", "", "the most that the cloud's holes exceed its bumps, at any size"),
    Feature("leading_holes", "", "the number of like holes that are deeper than any bump is high"),
)
WIDTH, DEPTH = 0, 1
