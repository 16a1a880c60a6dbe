"""Simulated shots to try the product on, one of each class."""

from pathlib import Path

SAMPLES = Path(__file__).parent
