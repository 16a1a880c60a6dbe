"""Vortex cores seen end on, as round holes in a cloud of any shape."""
