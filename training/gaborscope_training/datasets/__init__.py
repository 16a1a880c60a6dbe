"""Data sets: lists of named and labelled images, each loaded only when it is needed."""
