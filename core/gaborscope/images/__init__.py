"""Reading files, and camera frames as one shot."""
