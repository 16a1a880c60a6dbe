"""NIST's crop, ellipses, and the way from a turned and scaled grid back to the caller's pixels."""

import math
from typing import NamedTuple

# In the crop the stripe is upright, and the cloud centred with about these radii and this peak.
ROWS, COLUMNS = 132, 164
MIDDLE_X, MIDDLE_Y = (COLUMNS - 1) / 2, (ROWS - 1) / 2
RADIUS_X, RADIUS_Y = 66.0, 56.0
PEAK = 2.0
# Fringes and directions are sought in cells of this many pixels a side.
CELL = 4


class Ellipse(NamedTuple):
    """The points where xx·dx² + 2·xy·dx·dy + yy·dy² is 1, around (x, y)."""

    x: float
    y: float
    xx: float
    xy: float
    yy: float

    def radius(self, angle: float) -> float:
        """Return the distance from the centre to the rim, at an angle in degrees."""
        turn = math.radians(angle)
        cos, sin = math.cos(turn), math.sin(turn)
        return math.pow(self.xx * cos * cos + 2 * self.xy * cos * sin + self.yy * sin * sin, -0.5)

    @property
    def long_axis(self) -> float:
        return math.degrees(math.atan2(-2 * self.xy, self.yy - self.xx)) / 2

    @property
    def radii(self) -> tuple[float, float]:
        """The long and the short radius."""
        _, _, xx, xy, yy = self
        larger = (xx + yy) / 2 + math.hypot((xx - yy) / 2, xy)
        return math.sqrt(larger / (xx * yy - xy * xy)), math.sqrt(1 / larger)

    @property
    def reach(self) -> tuple[float, float]:
        """Half the width and half the height of the bounding box."""
        determinant = self.xx * self.yy - self.xy * self.xy
        return math.sqrt(self.yy / determinant), math.sqrt(self.xx / determinant)

    def scaled(self, factor: float, left: float = 0.0, top: float = 0.0) -> "Ellipse":
        """Return it so many times as large, with its image's first pixel moved to (left, top)."""
        (x, y, xx, xy, yy), area = self, factor * factor
        return Ellipse(left + x * factor, top + y * factor, xx / area, xy / area, yy / area)

    def seen_from(self, view: "View") -> "Ellipse":
        """Return this ellipse in the coordinates of a view's own pixels."""
        (x, y, xx, xy, yy), (_, _, ax, ay, bx, by) = self, view
        return Ellipse(
            *view.pixel(x, y),
            xx * ax * ax + 2 * xy * ax * ay + yy * ay * ay,
            xx * ax * bx + xy * (ax * by + ay * bx) + yy * ay * by,
            xx * bx * bx + 2 * xy * bx * by + yy * by * by,
        )


class View(NamedTuple):
    """Where a grid of pixels lies in an image: its first pixel, and one step along each axis."""

    x: float
    y: float
    column_x: float
    column_y: float
    row_x: float
    row_y: float

    @classmethod
    def upright(cls, x: float, y: float, step: float) -> "View":
        return cls(x, y, step, 0.0, 0.0, step)

    def point(self, column: float, row: float) -> tuple[float, float]:
        return (
            self.x + column * self.column_x + row * self.row_x,
            self.y + column * self.column_y + row * self.row_y,
        )

    def pixel(self, x: float, y: float) -> tuple[float, float]:
        """Return the column and row of a point of the image."""
        first_x, first_y, column_x, column_y, row_x, row_y = self
        dx, dy, area = x - first_x, y - first_y, column_x * row_y - column_y * row_x
        return (dx * row_y - dy * row_x) / area, (dy * column_x - dx * column_y) / area

    def seen_from(self, other: "View") -> "View":
        """Return this view in the coordinates of another's pixels."""
        axes = View(0.0, 0.0, *other[2:])
        column, row = axes.pixel(self.column_x, self.column_y), axes.pixel(self.row_x, self.row_y)
        return View(*other.pixel(self.x, self.y), *column, *row)

    @property
    def column_step(self) -> float:
        return math.hypot(self.column_x, self.column_y)

    @property
    def row_step(self) -> float:
        return math.hypot(self.row_x, self.row_y)


def wrapped(angle: float, period: float = 180.0) -> float:
    """Return the equivalent angle within (−period/2, period/2]."""
    return period / 2 - (period / 2 - angle) % period
