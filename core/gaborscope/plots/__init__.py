"""Every plot, drawn once for the page, the picture and the reports.

Importing these modules does not import matplotlib. Drawing does.
"""
