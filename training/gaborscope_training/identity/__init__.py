"""Telling which samples are one shot, as a file or as the image that the log kept of it."""
