"""Noticing cores in a shot that was sent to a model for stripes, whose answer would mislead."""

import numpy as np

from gaborscope.features.clouds.planes import binned
from gaborscope.features.cores.recipe import CoreRecipe
from gaborscope.features.geometry import PEAK
from gaborscope.features.reading import Reading
from gaborscope.features.solitons.crop import Crop
from gaborscope.features.status import Status
from gaborscope.images.shot import Shot

# One core with this probability is evident, and so is this expected number of cores. They are a
# policy, which docs/cores.md states: a stripe's answer is withheld only if doubt is small.
_SURE, _SEVERAL = 0.95, 3.0
# The rest only save time: they say where the search for cores could find nothing evident.
# The side of a cell in the crop's pixels, about that of a narrow core.
_CELL = 3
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
    if taken := reading.candidates.taken:
        columns = (crop.view.pixel(*reading.candidates.point(index))[0] for index in taken)
        return len(taken) > _FEW or not all(_crosses(crop, round(x)) for x in columns)
    density = binned(crop.density, _CELL)
    is_deep = binned(crop.raw, _CELL) < -_SHALLOWEST * density
    return bool(np.any(is_deep & (density > _THINNEST * PEAK)))


def _crosses(crop: Crop, column: int) -> bool:
    """Tell whether a dip runs through all four quarters of the cloud's thickness."""
    column = min(max(column, 1), crop.raw.shape[1] - 2)
    rows = np.flatnonzero(crop.density[:, column] > _THINNEST * crop.density[:, column].max())
    if len(rows) < 4:
        return False
    patch = slice(rows[0], rows[0] + len(rows) // 4 * 4), slice(column - 1, column + 2)
    depths = (crop.raw[patch] / crop.density[patch]).reshape(4, -1).sum(axis=1).tolist()
    return bool(max(depths) < _EVEN * min(depths))
