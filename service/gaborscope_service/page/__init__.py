"""The page at `/`: its static files, and the shots that it and the picture routes draw."""
