"""The report that comes with each trained version: one HTML file that needs nothing else."""

from gaborscope_training.report.writing import render_report

__all__ = ["render_report"]
