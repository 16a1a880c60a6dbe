"""Stands for the package tests/harness, so that a benchmark imports it as the tests do."""

from pathlib import Path

__path__ = [str(Path(__file__).parents[1] / "tests" / "harness")]
