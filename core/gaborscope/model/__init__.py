"""Trained models: their tables, their files and their answers."""
