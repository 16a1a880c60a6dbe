"""Table 1 of "Extending Explainable Boosting Machines to Scientific Image Data".

It was measured on NIST's real images, after mirroring some according to their labels.
"""

CLASSES = ("longitudinal", "partial", "vortex")

Figure = tuple[float, float]

# Percent and spread: the accuracy, then the precision and the recall of each of CLASSES.
_MEANS = {
    "PF+EBM": (87.4, 89.4, 95.7, 81.0, 71.4, 22.6, 1.8),
    "GF+EBM": (84.8, 87.4, 93.9, 76.3, 66.2, 16.7, 1.5),
    "GF+PF+EBM": (91.4, 92.7, 96.9, 87.5, 81.0, 83.9, 31.8),
    "EGF+EBM": (88.0, 90.4, 95.1, 87.7, 73.3, 67.3, 22.4),
    "EGF+PF+EBM": (92.8, 94.0, 97.4, 89.1, 83.7, 87.5, 44.5),
    "DNN": (82.3, 88.2, 93.0, 83.0, 64.6, 17.7, 50.7),
    "CNN": (86.9, 88.8, 95.8, 84.6, 67.9, 26.8, 43.8),
    "CAE+NN": (91.9, 95.4, 94.3, 85.4, 84.5, 62.3, 96.6),
}
_SPREADS = {
    "PF+EBM": (0.4, 0.2, 0.4, 1.2, 0.7, 20.9, 1.8),
    "GF+EBM": (0.6, 0.6, 0.7, 1.8, 2.1, 11.5, 1.0),
    "GF+PF+EBM": (0.4, 0.6, 0.4, 1.1, 2.0, 4.4, 3.3),
    "EGF+EBM": (0.4, 0.3, 0.5, 0.7, 0.8, 4.6, 8.5),
    "EGF+PF+EBM": (0.5, 0.4, 0.2, 1.2, 1.4, 2.9, 3.1),
    "DNN": (0.8, 1.3, 1.3, 3.5, 3.2, 10.1, 9.4),
    "CNN": (0.9, 0.7, 1.4, 2.5, 3.6, 8.8, 6.4),
    "CAE+NN": (0.5, 0.8, 0.5, 1.9, 2.7, 12.4, 2.8),
}

PUBLISHED: dict[str, list[Figure]] = {
    method: list(zip(_MEANS[method], _SPREADS[method], strict=True)) for method in _MEANS
}
