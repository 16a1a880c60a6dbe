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
    def reach(self) -> tuple[float, float]:
        """Half the width and half the height of the bounding box."""
        determinant = self.xx * self.yy - self.xy * self.xy
        return math.sqrt(self.yy / determinant), math.sqrt(self.xx / determinant)

    def seen_from(self, view: "View") -> "Ellipse":
        """Return this ellipse in the coordinates of a view's own pixels."""
        ax, ay, bx, by = view.column_x, view.column_y, view.row_x, view.row_y
        return Ellipse(
            *view.pixel(self.x, self.y),
            self.xx * ax * ax + 2 * self.xy * ax * ay + self.yy * ay * ay,
            self.xx * ax * bx + self.xy * (ax * by + ay * bx) + self.yy * ay * by,
            self.xx * bx * bx + 2 * self.xy * bx * by + self.yy * by * by,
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
        return self._steps(x - self.x, y - self.y)

    def seen_from(self, other: "View") -> "View":
        """Return this view in the coordinates of another's pixels."""
        column = other._steps(self.column_x, self.column_y)
        return View(*other.pixel(self.x, self.y), *column, *other._steps(self.row_x, self.row_y))

    def _steps(self, dx: float, dy: float) -> tuple[float, float]:
        area = self.column_x * self.row_y - self.column_y * self.row_x
        return (
            (dx * self.row_y - dy * self.row_x) / area,
            (dy * self.column_x - dx * self.column_y) / area,
        )

    @property
    def column_step(self) -> float:
        return math.hypot(self.column_x, self.column_y)

    @property
    def row_step(self) -> float:
        return math.hypot(self.row_x, self.row_y)


def wrapped(angle: float, period: float = 180.0) -> float:
    """Return the equivalent angle within (−period/2, period/2]."""
    return period / 2 - (period / 2 - angle) % period
