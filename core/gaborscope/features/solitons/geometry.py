"""NIST's crop, which the features of the classes are measured in."""

# The stripe is upright, and the cloud centred with about these radii and this peak.
ROWS, COLUMNS = 132, 164
MIDDLE_X, MIDDLE_Y = (COLUMNS - 1) / 2, (ROWS - 1) / 2
RADIUS_X, RADIUS_Y = 66.0, 56.0
PEAK = 2.0
# Fringes and directions are sought in cells of this many pixels a side.
CELL = 4
