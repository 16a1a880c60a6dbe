"""Every plot, drawn once for the page, the picture and the reports.

The service sends a `Plot` to another process to be drawn. So that this process stays small, a plot
holds only plain values, and the modules that draw import models and features only for their types.
matplotlib is imported when the first plot is drawn.
"""
