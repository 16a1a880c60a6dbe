"""Data sets, the simulator, fitting, evaluation and reports."""
