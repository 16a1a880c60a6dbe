"""From a shot to a few numbers that a scientist can name."""
