"""Whether the excitation oscillates, and how.

Times run from 0 to 1 here, so a frequency is the number of periods in the scan.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc, ndtr, stdtrit

from gaborscope.arrays import Array, Floats
from gaborscope.runs.results import Oscillation
from gaborscope.runs.track import Curve, Sightings, Track, polynomial, step, tracks_of

# The chance that positions which only scatter pass either test for an oscillation.
_FALSE_ALARMS = 0.01
# A sine has four parameters, and three more values tell how well it fits.
_FEWEST_VALUES = 7
# A shorter piece of a sine is hardly told from a parabola.
_FEWEST_PERIODS = 0.75
# These bound the time that a search takes. A spectrum's peak is about one period wide.
_MOST_PERIODS, _STEPS_A_PERIOD, _PEAKS_TRIED = 500, 8, 5
# The spectrum is computed in pieces of so many numbers, to bound its memory.
_PIECE = 1_000_000
# Gauss-Newton steps. Each fit starts near its answer.
_STEPS = 8
# In e-foldings: this keeps the growth of a fit that runs away finite.
_MOST_GROWTH = 30
# In periods: two frequencies that are closer cannot be told apart, nor one from its alias.
_RESOLUTION = 0.5
# In standard deviations: what counts as measured, for an amplitude.
_SIGNIFICANT = 3.0
_CENTRE, _COSINE, _SINE, _PERIODS, _GROWTH = range(5)
_STILL = "The positions show no oscillation beyond their scatter."
_TOO_COARSE = "The values are too far apart to show how the position changes. Scan in finer steps."


class _Means(NamedTuple):
    """The mean position at each time, and how many shots it is of."""

    times: Floats
    positions: Floats
    counts: Array

    @classmethod
    def of(cls, seen: Sightings) -> "_Means":
        times, index = np.unique(seen.times, return_inverse=True)
        counts = np.bincount(index, seen.weights)
        return cls(times, np.bincount(index, seen.weights * seen.positions) / counts, counts)


class _Fit(NamedTuple):
    parameters: Floats
    covariance: Floats
    misfit: float


def follow(seen: Sightings, start: float, span: float) -> tuple[Oscillation, Array]:
    """Return the oscillation, and which sightings lie on it, or else on a track that only drifts.

    `start` and `span` turn the times back into the variable's values.
    """
    if len(np.unique(seen.times)) < _FEWEST_VALUES:
        few = f"A fit needs excitations at {_FEWEST_VALUES} or more values of the variable."
        return Oscillation(message=few), np.ones(len(seen.times), bool)
    oscillation, followed = _search(seen, start, span)
    others = ~followed
    if not oscillation.found and len(np.unique(seen.times[others])) >= _FEWEST_VALUES:
        # What stands still may be dust, or a second soliton at rest.
        second, among_others = _search(seen.only(others), start, span)
        if second.found:
            others[others] = among_others
            return second, others
    return oscillation, followed if oscillation.found else followed | _outvoted(seen, followed)


def _outvoted(seen: Sightings, followed: Array) -> Array:
    """Mark the times at which several shots, and most, leave the track. Those are no strays."""
    _, index = np.unique(seen.times, return_inverse=True)
    on_track = np.bincount(index, followed)
    off_track = np.bincount(index, seen.weights).round() - on_track
    marked: Array = (off_track > np.maximum(on_track, 1))[index]
    return marked


def _search(seen: Sightings, start: float, span: float) -> tuple[Oscillation, Array]:
    levels = np.quantile(seen.positions, [0.25, 0.5, 0.75])
    highest = _highest_frequency(seen.times)
    ranges = np.array([seen.extent, seen.extent, seen.extent, highest, 1])
    drift, *_ = tracks_of(seen, polynomial, np.outer(levels, [1, 0, 0]), ranges[:_PERIODS])
    sines = tracks_of(seen, _sine, _starts(seen, highest), ranges[:_GROWTH])
    # A fit may run off to an alias, which is as likely as the true frequency.
    steady, *rivals = [one for one in sines if _periods(one) < highest] or sines
    (growing,) = tracks_of(seen, _sine, np.array([[*steady.parameters, 0]]), ranges)
    track = growing if _beats(growing, steady) else steady
    means = _Means.of(seen.only(track.followed))
    if len(means.times) < _FEWEST_VALUES or not _beats(track, drift):
        return Oscillation(message=_STILL), drift.followed
    fit = _fitted(means, _sine, track.parameters)
    if doubt := _doubt(fit, means, highest):
        return Oscillation(message=doubt), drift.followed
    for rival in rivals:
        if abs(_periods(rival) - _periods(track)) > _RESOLUTION and not _beats(track, rival):
            both = " and ".join(f"{_periods(one) / span:.3g}" for one in (track, rival))
            torn = f"The frequencies {both} both fit. Add values between yours."
            return Oscillation(message=torn), track.followed
    found = _in_units(fit, start, span)
    if found.amplitude < _SIGNIFICANT * found.amplitude_error:
        return Oscillation(message=_TOO_COARSE), drift.followed
    return found, track.followed


def _beats(track: Track, rival: Track) -> bool:
    return track.evidence - rival.evidence > -math.log(_FALSE_ALARMS)


def _periods(sine: Track | _Fit) -> float:
    return abs(float(sine.parameters[_PERIODS]))


def _doubt(fit: _Fit, means: _Means, highest: float) -> str:
    """Say why the sine is not believed, or nothing.

    It has beaten a parabola among all sightings, since any curve fits those that it picks.
    It must do so among the means too, since the shots at one value may share an offset.
    """
    parabola = _fitted(means, polynomial, np.zeros(3))
    # The F test. A search over more frequencies meets more that fit by chance.
    added, freedom = len(fit.parameters) - 2, len(means.times) - len(fit.parameters)
    gain = max(parabola.misfit - fit.misfit, 0) / (fit.misfit + 1e-30)
    if fdtrc(added, freedom, gain * freedom / added) * 2 * highest > _FALSE_ALARMS:
        return _STILL
    if _periods(fit) * np.ptp(means.times) < _FEWEST_PERIODS:
        return "The position changes, but the scan shows less than a period. Scan further."
    return "" if 2 * (highest - _periods(fit)) > _RESOLUTION else _TOO_COARSE


def _highest_frequency(times: Floats) -> float:
    """Nyquist's, for even steps. Uneven ones show as much as their finer quarter does."""
    return min(0.5 / float(np.quantile(np.diff(np.unique(times)), 0.25)), _MOST_PERIODS)


def _starts(seen: Sightings, highest: float) -> Floats:
    """Return sines at the spectrum's peaks.

    Two solitons that mirror each other cancel in the mean, but their distance from the centre
    shows twice their frequency.
    """
    centre = float(np.median(seen.positions))
    offsets = seen.positions - centre
    grid = np.arange(_FEWEST_PERIODS, max(highest, 1), 1 / _STEPS_A_PERIOD)
    apart = Sightings(seen.times, np.abs(offsets), seen.shots)
    means = _Means.of(seen)
    peaks = _peaks(means, grid, _PEAKS_TRIED)
    halved = [(periods / 2, turn / 2) for periods, turn in _peaks(_Means.of(apart), grid, 1)]
    # A sine's median distance from its centre is 1/√2 of its amplitude.
    size = math.sqrt(2) * float(np.median(np.abs(offsets)))
    rough = np.array(
        [(centre, size * math.cos(turn), size * math.sin(turn), f) for f, turn in peaks + halved]
    )
    # The spectrum misleads where the values fall on only a few phases, so two fits are added.
    return np.vstack([rough, *(_fitted(means, _sine, one).parameters for one in rough[:2])])


def _peaks(means: _Means, grid: Floats, count: int) -> list[tuple[float, float]]:
    """Return the frequency and the phase of the strongest peaks."""
    weighted = means.counts * (means.positions - np.average(means.positions, weights=means.counts))
    pieces = np.array_split(grid, 1 + len(grid) * len(means.times) // _PIECE)
    spectrum = np.concatenate(
        [np.exp(1j * math.tau * np.outer(piece, means.times - 0.5)) @ weighted for piece in pieces]
    )
    power = np.pad(np.abs(spectrum), 1)
    (peaks,) = np.nonzero((power[1:-1] >= power[:-2]) & (power[1:-1] >= power[2:]))
    strongest = peaks[np.argsort(-power[peaks + 1])[:count]]
    return [*zip(grid[strongest], np.angle(spectrum[strongest]), strict=True)]


def _sine(parameters: Floats, times: Floats) -> tuple[Floats, Floats]:
    """Its phase and its amplitude are those in the middle of the scan. The growth is optional."""
    centre, cosine, sine, periods, *growth = parameters.T[..., np.newaxis]
    times = times - 0.5
    size = np.exp((growth[0] * times).clip(-_MOST_GROWTH, _MOST_GROWTH)) if growth else 1.0
    even, odd = (size * wave(math.tau * periods * times) for wave in (np.cos, np.sin))
    swing, ahead = cosine * even + sine * odd, sine * even - cosine * odd
    slopes = np.ones_like(swing), even, odd, math.tau * times * ahead, times * swing
    return centre + swing, np.stack(slopes[: parameters.shape[1]], axis=-1)


def _fitted(means: _Means, curve: Curve, start: Floats) -> _Fit:
    """Fit by least squares. The errors come from each mean's own miss (the sandwich HC2).

    So they hold also where the scatter grows with time, or a value's shots share an offset.
    """
    parameters = start[np.newaxis].copy()
    for _ in range(_STEPS):
        fitted, slopes = curve(parameters, means.times)
        misses = means.positions - fitted
        parameters += step(slopes, misses, means.counts[np.newaxis])[0]
    influence = np.linalg.pinv(slopes[0].T * means.counts @ slopes[0]) @ slopes[0].T * means.counts
    leverage = (slopes[0] * influence.T).sum(1)
    covariance = influence * (misses[0] ** 2 / np.maximum(1 - leverage, 1e-6)) @ influence.T
    # Errors that rest on few means are widened, so that they still cover 68%.
    student = stdtrit(max(len(means.times) - len(start), 1), ndtr(1))
    return _Fit(parameters[0], covariance * student**2, float(means.counts @ misses[0] ** 2))


def _in_units(fit: _Fit, start: float, span: float) -> Oscillation:
    missing = _GROWTH + 1 - len(fit.parameters)
    centre, cosine, sine, periods, growth = np.pad(fit.parameters, (0, missing)).tolist()
    covariance = np.pad(fit.covariance, (0, missing))
    middle, shrink = math.hypot(cosine, sine) or 1e-300, math.exp(min(-growth / 2, _MOST_GROWTH))
    slopes = shrink * np.array([0, cosine / middle, sine / middle, 0, -middle / 2])
    errors = np.sqrt(np.abs(covariance.diagonal())) / span
    phase = -math.atan2(sine, cosine) - math.pi * periods
    return Oscillation(
        found=True,
        frequency=abs(periods) / span,
        frequency_error=errors[_PERIODS],
        amplitude=middle * shrink,
        amplitude_error=math.sqrt(abs(slopes @ covariance @ slopes)),
        growth=growth / span,
        growth_error=errors[_GROWTH],
        phase=math.remainder(phase if periods > 0 else -phase, math.tau),
        centre=centre,
        start=start,
    )


def position_at(fit: Oscillation, values: Floats) -> Floats:
    since = values - fit.start
    swing = np.exp(fit.growth * since) * np.cos(math.tau * fit.frequency * since + fit.phase)
    positions: Floats = fit.centre + fit.amplitude * swing
    return positions
