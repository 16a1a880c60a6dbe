"""Answering the shots that appear in a folder, each one once."""
