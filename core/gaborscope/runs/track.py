"""Following one excitation through a scan, among strays and other excitations.

A track is a curve with a scatter about it. In most shots one excitation lies on it, and any other
may lie anywhere. Curves are fitted to that mixture by expectation and maximisation, many at once.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Array, Floats, Indices

# Given parameters (tries, count) and times, the curves (tries, times) and their slopes by each.
Curve = Callable[[Floats, Floats], tuple[Floats, Floats]]

# Of expectation and maximisation.
_ROUNDS = 25
# A curve that fewer than half of the shots follow is no track. Some may always be strays.
_LEAST_STRAYS, _MOST_STRAYS = 0.01, 0.5
# As a share of the positions' range. With no floor, a curve through a few shots would win.
_LEAST_SCATTER = 1e-3
# The scatter may grow this many times over the scan, as it does if the frequency jitters.
_MOST_WIDENING = 20.0
# In standard deviations: a Gaussian passes this once in 16,000 shots.
_GATE = 4.0


class Sightings:
    """Every excitation's time from 0 to 1, its position, and the number of its shot."""

    def __init__(self, times: Floats, positions: Floats, shots: Indices) -> None:
        self.times, self.positions, self.shots = times, positions, shots
        _, self.firsts, self.sizes = np.unique(shots, return_index=True, return_counts=True)

    @cached_property
    def extent(self) -> float:
        return float(np.ptp(self.positions)) or 1.0

    @cached_property
    def weights(self) -> Floats:
        """The excitations of one shot share one vote."""
        return 1 / np.repeat(self.sizes, self.sizes)

    def only(self, kept: Array) -> "Sightings":
        return Sightings(self.times[kept], self.positions[kept], self.shots[kept])


class Track(NamedTuple):
    """`evidence` is the logarithm of its Bayes factor, over positions spread evenly.

    `followed` marks the one sighting of each shot that lies on the track, if it has one.
    """

    parameters: Floats
    evidence: float
    followed: Array


def tracks_of(seen: Sightings, curve: Curve, starts: Floats, ranges: Floats) -> list[Track]:
    """Fit the curve from each row of `starts`. The likeliest comes first.

    `ranges` says how widely each parameter might have lain.
    """
    parameters, centred = starts.copy(), seen.times - seen.times.mean()
    strays = np.full((len(starts), 1), _MOST_STRAYS / 2)
    widening = np.zeros((len(starts), 1))
    belongs = np.tile(seen.weights, (len(starts), 1))
    for _ in range(_ROUNDS):
        fitted, slopes = curve(parameters, seen.times)
        misses = seen.positions - fitted
        variances, widening = _scatter(misses**2, belongs, centred, widening, seen.extent)
        scores = misses**2 / variances
        odds = seen.extent * np.exp(-scores / 2) / np.sqrt(math.tau * variances)
        odds *= (1 - strays) * seen.weights
        of_shots = strays + np.add.reduceat(odds, seen.firsts, axis=1)
        belongs = odds / np.repeat(of_shots, seen.sizes, axis=1)
        strays = (strays / of_shots).mean(1, keepdims=True).clip(_LEAST_STRAYS, _MOST_STRAYS)
        change, curvature = step(slopes, misses, belongs / variances)
        parameters += change
    # Occam's factor: a curve that had to be tuned finely to a few shots has explained little.
    tuning = np.eye(len(ranges)) + curvature * np.outer(ranges, ranges) / math.tau
    evidence = np.log(of_shots).sum(1) - np.linalg.slogdet(tuning)[1] / 2
    return [
        Track(parameters[one], float(evidence[one]), _followed(seen, scores[one]))
        for one in np.argsort(-evidence)
    ]


def _followed(seen: Sightings, scores: Floats) -> Array:
    nearest = np.lexsort((scores, seen.shots))[seen.firsts]
    followed = np.zeros(len(scores), bool)
    followed[nearest] = scores[nearest] < _GATE**2
    return followed


def step(slopes: Floats, misses: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return each try's Gauss-Newton step, and the curvature of its misfit."""
    weighted = (slopes * weights[..., np.newaxis]).mT
    curvature = weighted @ slopes
    change = np.linalg.pinv(curvature, hermitian=True) @ (weighted @ misses[..., np.newaxis])
    return change[..., 0], curvature


def polynomial(parameters: Floats, times: Floats) -> tuple[Floats, Floats]:
    powers = np.vander(times - 0.5, parameters.shape[1], increasing=True)
    return parameters @ powers.T, powers[np.newaxis]


def _scatter(
    squares: Floats, belongs: Floats, times: Floats, widening: Floats, extent: float
) -> tuple[Floats, Floats]:
    """Return the variance at each time, and one Newton step towards its logarithm's slope."""
    count: Floats = belongs.sum(1, keepdims=True) + 1e-12

    def mean(values: Floats) -> Floats:
        total: Floats = (belongs * values).sum(1, keepdims=True)
        return total / count

    squares = squares + (_LEAST_SCATTER * extent) ** 2
    scaled, times = squares / np.exp(widening * times), times - mean(times)
    pull = mean(scaled * times) / (mean(scaled * times**2) + 1e-30)
    widening = (widening + pull).clip(0, 2 * math.log(_MOST_WIDENING))
    growth = np.exp(widening * times)
    return (mean(squares / growth) + 1e-30) * growth, widening
