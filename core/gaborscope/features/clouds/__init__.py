"""From a shot to the optical depth around its cloud, which stripes and cores both start from."""
