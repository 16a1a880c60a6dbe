"""Noticing cores in a shot that was sent to a model for stripes, whose answer would mislead."""

import numpy as np

from gaborscope.arrays import Plane
from gaborscope.features.clouds.planes import binned
from gaborscope.features.cores.recipe import CoreRecipe
from gaborscope.features.geometry import PEAK
from gaborscope.features.reading import Reading
from gaborscope.features.solitons.crop import Crop
from gaborscope.features.status import Status
from gaborscope.images.shot import Shot
from gaborscope.jit import compiled

# One core with this probability is evident, and so is this expected number of cores. They are a
# policy, which docs/cores.md states: a stripe's answer is withheld only if doubt is small.
_SURE, _SEVERAL = 0.95, 3.0
# The rest only save time: they say where the search for cores could find nothing evident.
# The side of a cell in the crop's pixels, about that of a narrow core.
_CELL = 3
# In a cloud that is reduced by more than this, a narrow core is lost in its cell.
_MOST_REDUCED = 2.0
# As a share of the density: half the depth of the faintest simulated cores under good optics.
_SHALLOWEST = 0.25
# As a share of the peak: about a Thomas-Fermi cloud's density at 0.8 radii, where cores fade.
_THINNEST = 0.25
# A dip's shallowest quarter over its deepest. It lies between a core, which is in one or two
# quarters and gives 0, and an even stripe, which gives 1. It is a choice, and was not fitted.
_EVEN = 0.3
# A count of stripes. More may be the rows of a lattice, whose smallest hexagon has three.
_FEW = 3


def unless_cores(reading: Reading, shot: Shot) -> Reading:
    """Return the reading, or an `unfamiliar` one if the cloud holds evident cores."""
    if reading.crop and not _may_hold_cores(reading, reading.crop):
        return reading
    confidences = [core.confidence for core in CoreRecipe().read(shot).excitations]
    if max(confidences, default=0) < _SURE and sum(confidences) < _SEVERAL:
        return reading
    holes = "a round hole" if len(confidences) == 1 else f"{len(confidences)} round holes"
    message = (
        f"The cloud has {holes}, as a vortex seen end on makes. This model looks for stripes: "
        "use the model `cores`, with ?model=cores or --model cores."
    )
    return Reading(shot.shape, Status.UNFAMILIAR, message, angle=shot.angle or 0.0)


def _may_hold_cores(reading: Reading, crop: Crop) -> bool:
    if found := reading.excitations:
        columns = [round(excitation.at[0]) for excitation in found]
        return len(found) > _FEW or not all(_crosses(crop.raw, crop.density, x) for x in columns)
    if min(crop.view.column_step, crop.view.row_step) > _MOST_REDUCED:
        return True
    density = binned(crop.density, _CELL)
    is_deep = binned(crop.raw, _CELL) < -_SHALLOWEST * density
    return bool(np.any(is_deep & (density > _THINNEST * PEAK)))


@compiled
def _crosses(raw: Plane, density: Plane, column: int) -> bool:
    """Tell whether a dip runs through all four quarters of the cloud's thickness."""
    column = min(max(column, 1), raw.shape[1] - 2)
    thinnest, first, count = _THINNEST * density[:, column].max(), 0, 0
    for row in range(len(density)):
        if density[row, column] > thinnest:
            first, count = row - count, count + 1
    depths = np.zeros(4)
    for step in range(count // 4 * 4):
        for at in range(column - 1, column + 2):
            depths[step // (count // 4)] += raw[first + step, at] / density[first + step, at]
    return bool(depths.max() < _EVEN * depths.min())
