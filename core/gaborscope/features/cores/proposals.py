"""Every round hole in a cloud that might be a core. The detector judges them."""

from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Floats, Indices, Plane
from gaborscope.features.cores.scales import Level, hollowness, peaks, texture
from gaborscope.jit import compiled

# Shares of the cloud's peak: where its texture is measured, and where holes are sought.
_DENSE, _THINNEST = 0.35, 0.1
# The faintest hole that is weighed: as a share of the density around it, and of the peak.
_LEAST_CONTRAST, _LEAST_DEPTH = 0.2, 0.05
# In units of the texture. Among bumps of this size, a fainter hole is one more lump.
_LEAST_PROMINENCE = 3.2
# Two holes are one within so many σ of the wider, and so many of the narrower. The second keeps
# a ring's central hole from swallowing the cores at its edge.
_SAME_HOLE, _SAME_SMALL_HOLE = 1.7, 5.0
# The largest lattices that have been photographed hold a few hundred cores.
MOST_HOLES = 2000

# The columns of a table of holes. LEVEL is an index.
X, Y, STRENGTH, SIGMA, LEVEL = range(5)


class Proposals(NamedTuple):
    """`holes` has a row a hole. The others have an entry a level."""

    holes: Floats
    responses: list[Plane]
    textures: Floats


def propose(levels: list[Level]) -> Proposals:
    """The levels are 0 on the background and 1 at the peak."""
    responses, textures, found = [], [], []
    for index, (plane, step, sigma) in enumerate(levels):
        responses.append(hollowness(plane, sigma))
        textures.append(texture(responses[-1], plane, _DENSE))
        usual, bumps, dents, _ = textures[-1]
        # In a lattice the bumps lie between the cores, and are no sign of sound.
        lumps = usual * min(bumps / max(dents, 1e-6), 1.0)
        # White noise falls as 1/σ, and unlike sound it stays where the cloud thins out.
        noise = min(lumps, textures[0][0] / (2 * sigma * step))
        least = max(_LEAST_DEPTH, _LEAST_PROMINENCE * noise)
        own = peaks(
            responses[-1], plane, least, _LEAST_PROMINENCE * lumps, _LEAST_CONTRAST, _THINNEST
        )
        holes = np.empty((len(own), 5))
        holes[:, :SIGMA], holes[:, SIGMA:] = own * (step, step, 1), (sigma * step, index)
        found.append(holes)
    holes = np.concatenate(found)
    holes = holes[_strongest_apart(holes, (-holes[:, STRENGTH]).argsort())]
    return Proposals(holes, responses, np.array(textures) + 1e-4)


@compiled
def _strongest_apart(holes: Floats, order: Indices) -> Indices:
    """Go through the holes in this order, and keep each that is not part of an earlier one."""
    kept, places, count = np.empty(MOST_HOLES, np.intp), np.empty((3, MOST_HOLES), np.float32), 0
    for index in order:
        x, y = np.float32(holes[index, X]), np.float32(holes[index, Y])
        sigma, overlaps = np.float32(holes[index, SIGMA]), np.float32(0)
        for other in range(count):
            dx, dy = places[0, other] - x, places[1, other] - y
            wider, narrower = max(sigma, places[2, other]), min(sigma, places[2, other])
            reach = min(np.float32(_SAME_HOLE) * wider, np.float32(_SAME_SMALL_HOLE) * narrower)
            reach += np.float32(0.5)
            overlaps += np.float32(dx * dx + dy * dy < reach * reach)
        if overlaps == 0 and count < MOST_HOLES:
            kept[count], places[0, count], places[1, count], places[2, count] = index, x, y, sigma
            count += 1
    return kept[:count]
