"""How far noise moves a dip from the cloud's centre, from one picture of a cloud to the next."""

import math

import numpy as np

from gaborscope.arrays import Plane
from gaborscope.features.geometry import PEAK
from gaborscope.features.solitons.crop import Crop
from gaborscope.jit import compiled

# The noise is read from cells of this many pixels a side, so that a little smoothing does not hide
# it, and within this many radii of the centre.
_CELL, _MIDDLE = 4, 0.7
# The factors of the dip's and the centre's errors, fitted on simulated shots.
_OF_DIP, _OF_CENTRE = 0.6, 0.6


def noise_of(upright: Crop) -> float:
    """Return the noise that one of the caller's pixels would have, if it were white."""
    rim = upright.ellipse
    reach_x, reach_y = (_MIDDLE * reach for reach in rim.reach)
    rows = max(int(rim.y - reach_y), 0), int(rim.y + reach_y) + 1
    columns = max(int(rim.x - reach_x), 0), int(rim.x + reach_x) + 1
    return _noise(upright.raw, rows, columns) * upright.view.column_step


def position_error(crop: Crop, noise: float, width: float, dip: float) -> float:
    """Return one standard deviation. `dip` is its depth on the crop's scale, and `width` its σ.

    Each term has the form of a least-squares fit's error: of the dip, and of the cloud's centre.
    """
    along = crop.ellipse.radius(0) * crop.view.column_step
    across = crop.ellipse.radius(90) * crop.view.row_step
    of_dip = _OF_DIP * math.sqrt(width / across) / dip if dip > 0 else math.inf
    of_centre = _OF_CENTRE * math.sqrt(along / across) / PEAK
    error = noise * math.hypot(of_dip, of_centre)
    # A dip that was found at all lies within its own width.
    return error if error < width else width


@compiled
def _noise(residual: Plane, rows: tuple[int, int], columns: tuple[int, int]) -> float:
    """Compare each cell with the two beside it along the stripes, which therefore cancel."""
    top, left = rows[0], columns[0]
    height = (min(rows[1], len(residual)) - top) // _CELL
    width = (min(columns[1], residual.shape[1]) - left) // _CELL
    if height < 3 or width < 1:
        return 0.0
    bands = np.zeros((height, width * _CELL), np.float32)
    for row in range(height * _CELL):
        band, values = bands[row // _CELL], residual[top + row, left:]
        for column in range(len(band)):
            band[column] += values[column]
    total = 0.0
    for row in range(height - 2):
        for cell in range(width):
            bend = np.float32(0)
            for at in range(cell * _CELL, (cell + 1) * _CELL):
                bend += bands[row, at] - np.float32(2) * bands[row + 1, at] + bands[row + 2, at]
            total += abs(float(bend))
    # A normal value's mean size is √(2/π) of its spread, and a bend has 6 cells' variance.
    return total / ((height - 2) * width) * math.sqrt(math.pi / 2 / 6) / _CELL
