"""Grouping excitations by how unlike their top and bottom halves are.

Where a dip lies and how deep it is vary most from shot to shot, but say nothing of its kind. The
kinds are no separate islands either: they are the tails around a narrow peak of symmetric dips.
So a mixture is fitted, whose parts may differ in width.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.stats import chi2
from sklearn.mixture import GaussianMixture

from gaborscope.arrays import Floats, Indices
from gaborscope.features.base import Feature

# In widths of the peak. Beyond it, one wild fit counts for no more than a clear asymmetry.
FURTHEST = 4.0
# Without a floor under each part's variance, the peak itself would be cut into slices. It is in
# squared widths of the peak, and grows with the first few features.
LEAST_VARIANCE_A_FEATURE, MOST_FEATURES_COUNTED = 0.1, 3
# Whole-pixel features can tie at the median, which would leave the peak no width. So its width is
# at least this share of the mean distance from it.
NARROWEST_PEAK = 0.1
WIDTH_ROUNDS = 4


def asymmetry_columns(features: Sequence[Feature]) -> list[int]:
    return [
        column
        for column, feature in enumerate(features)
        if feature.name.endswith("_difference") or feature.name == "dip_y"
    ]


def asymmetry_points(values: Floats) -> Floats:
    """Return each value's distance from the peak. A mirrored excitation is of the same kind."""
    distance = abs(values - np.median(values, axis=0))
    points: Floats = FURTHEST * np.tanh(distance / _peak_width(distance) / FURTHEST)
    return points


def _peak_width(distance: Floats) -> Floats:
    """Judge it from the most symmetric half of the shots, since the others may all be partials."""
    rows, features = distance.shape
    narrowest = NARROWEST_PEAK * distance.mean(axis=0) + 1e-12
    width: Floats = np.maximum(np.median(distance, axis=0), narrowest)
    for _ in range(WIDTH_ROUNDS):
        inner = np.argsort(np.square(distance / width).sum(axis=1), kind="stable")[: rows // 2]
        width = np.maximum(np.sqrt(np.square(distance[inner]).mean(axis=0)), narrowest)
    # The inner half of a normal distribution has this share of the whole's variance.
    inner_variance = 2 * float(chi2.cdf(chi2.median(features), features + 2))
    return width / math.sqrt(inner_variance)


def mixture_groups(points: Floats, counts: range) -> Indices:
    """Return each point's part of the mixture that the Bayesian information criterion prefers."""
    floor = LEAST_VARIANCE_A_FEATURE * min(points.shape[1], MOST_FEATURES_COUNTED)
    mixtures = (
        GaussianMixture(
            count, covariance_type="spherical", reg_covar=floor, n_init=3, random_state=0
        ).fit(points)
        for count in counts
    )
    groups: Indices = min(mixtures, key=lambda mixture: mixture.bic(points)).predict(points)
    return groups
