"""Rebuilds the bundled models and sample shots: `python -m gaborscope_training.bundled`."""
