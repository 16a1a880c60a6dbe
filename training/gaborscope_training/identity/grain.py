"""A cloud's grain: the phases of its noise, which no other shot shares.

Two crops of one shot can be turned, stretched and shifted against each other. Each is therefore
measured in the frame in which its own cloud is a circle, and only the turn is left to search.
Stripes and fringes, which alike clouds do share, fill few frequencies, and a phase counts the same
however strong its frequency is.

Models store these phases, so a change to how they are measured needs a new name for its view.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import fft

from gaborscope.arrays import Array, Floats, Indices, Plane


class _Band(NamedTuple):
    """A window's radius and rings of wavenumbers. The unit of length is the standard deviation of
    the cloud's bright part, about 20 pixels of a crop."""

    radius: float
    wavenumbers: Floats


# Waves of 10 to 4.5 pixels survive any resampling, so they find the candidates and the turn.
_COARSE = _Band(1.5, np.linspace(12.0, 28.0, 10))
# Waves of 3.7 to 2.5 pixels are finer than the rings of dust, which all of a lab's shots share.
_FINE = _Band(0.8, np.linspace(34.0, 50.0, 5))
_COARSE_RINGS = len(_COARSE.wavenumbers)
_DIRECTIONS = 48
WIDTH = (_COARSE_RINGS + len(_FINE.wavenumbers)) * _DIRECTIONS
_PHASE_STEPS = 16
# In pixels. A smaller unit of length would ask for waves that the image cannot hold.
_LEAST_SPREAD = 18.0
# A share of the peak. Below it lies the rim, where crops are masked in different places.
_BRIGHT = 0.2
# A share of the peak too, far below the noise of any camera. Only a formula draws so smoothly.
_FAINTEST_NOISE = 1e-3

# Correlations. benchmarks/identity.py shows those of one shot and those of alike shots.
_WORTH_TURNING = 0.2
_SURE = 0.6
_SUSPECT_COARSE, _SUSPECT_FINE = 0.4, 0.15
_MOST_CANDIDATES = 3
_TURNS = 512
_ROWS_AT_ONCE = 256


def grain_of(crop: Plane) -> Array | None:
    """Return WIDTH phases as bytes, or nothing for a cloud that has no noise."""
    peak = float(np.quantile(crop[::3, ::3], 0.95))
    if not peak > 0:
        return None
    # The Laplacian takes out the cloud itself, which would leak into every frequency.
    inner = crop[1:-1, 1:-1] / np.float32(peak)
    sharp = (crop[:-2, 1:-1] + crop[2:, 1:-1] + crop[1:-1, :-2] + crop[1:-1, 2:]) / peak - 4 * inner
    frame = _frame(np.maximum(inner - np.float32(_BRIGHT), 0))
    coarse, fine = (_spectrum(sharp, *frame, band) for band in (_COARSE, _FINE))
    if not np.median(np.abs(coarse)) > _FAINTEST_NOISE:
        return None
    turns = np.angle(np.concatenate([coarse, fine])) / (2 * np.pi)
    steps: Array = np.round(turns * _PHASE_STEPS) % _PHASE_STEPS
    return steps.astype(np.uint8)


def matching_grains(grains: Array, first: int = 0) -> Iterator[tuple[int, int, bool]]:
    """Yield pairs of rows that may be one shot, and whether that is sure.

    Rows before `first` are not compared with each other.
    """
    blocks = [slice(at, at + _ROWS_AT_ONCE) for at in range(0, len(grains), _ROWS_AT_ONCE)]
    summaries = np.concatenate([_whatever_the_turn(grains[block]) for block in blocks])
    for block in blocks[first // _ROWS_AT_ONCE :]:
        rows, others = _candidates(summaries, block)
        coarse, fine = likeness(grains[rows], grains[others])
        for pair in np.flatnonzero((coarse > _SUSPECT_COARSE) & (fine > _SUSPECT_FINE)):
            yield rows[pair], others[pair], min(coarse[pair], fine[pair]) > _SURE


def likeness(grains: Array, others: Array) -> tuple[Floats, Floats]:
    """Return each row's coarse and fine correlation with its counterpart, at the best turn."""
    product = _harmonics(grains) * _harmonics(others).conj()
    orders = fft.fftfreq(2 * _DIRECTIONS, 1 / (2 * _DIRECTIONS)).astype(int)
    padded = np.zeros((2, len(product), _TURNS), np.complex64)
    padded[..., orders] = [band.mean(axis=1) for band in np.split(product, [_COARSE_RINGS], axis=1)]
    coarse, fine = fft.fft(padded).real / (2 * _DIRECTIONS)
    best = np.arange(len(product)), coarse.argmax(axis=1)
    return coarse[best], fine[best]


def _frame(weights: Plane) -> tuple[Floats, Floats]:
    """Return the centre (row, column), and the matrix that makes a unit circle of the spread."""
    down, across = weights.sum(axis=1, dtype=float), weights.sum(axis=0, dtype=float)
    y, x, total = np.arange(len(down)), np.arange(len(across)), down.sum()
    centre = np.array([down @ y, across @ x]) / total
    y, x = y - centre[0], x - centre[1]
    mixed = y @ weights @ x
    spread = np.array([[down @ y**2, mixed], [mixed, across @ x**2]]) / total
    variances, directions = np.linalg.eigh(spread)
    spread = directions * np.maximum(variances, _LEAST_SPREAD**2) @ directions.T
    return centre, np.linalg.inv(np.linalg.cholesky(spread))


def _spectrum(image: Plane, centre: Floats, axes: Floats, band: _Band) -> Array:
    """Return the Fourier transform on half of each ring. White noise of size 1 gives about 1."""
    y, x = (np.arange(side) - middle for side, middle in zip(image.shape, centre, strict=True))
    reach = band.radius * np.linalg.norm(np.linalg.inv(axes), axis=1)
    rows, columns = np.abs(y) < reach[0], np.abs(x) < reach[1]
    y, x = y[rows], x[columns]
    squared = sum((down * y[:, np.newaxis] + across * x) ** 2 for down, across in axes)
    window = np.maximum(1 - squared / band.radius**2, 0) ** 1.5
    windowed = (image[rows][:, columns] * window / np.linalg.norm(window)).astype(np.complex64)
    turns = np.arange(_DIRECTIONS) * np.pi / _DIRECTIONS
    waves = axes.T @ np.kron(band.wavenumbers, [np.sin(turns), np.cos(turns)])
    spectrum: Array = ((_wave(waves[0], y) @ windowed) * _wave(waves[1], x)).sum(axis=1)
    return spectrum


def _wave(wavenumbers: Floats, offsets: Floats) -> Array:
    phases = np.outer(wavenumbers.astype(np.float32), offsets.astype(np.float32))
    wave = np.empty(phases.shape, np.complex64)
    # In single precision these two are many times quicker than the complex exponential.
    wave.real, wave.imag = np.cos(phases), np.sin(phases)
    return wave


def _harmonics(grains: Array) -> Array:
    """Return each ring's Fourier series. A turn of the cloud changes only the series' phases."""
    circle = np.exp(2j * np.pi * np.arange(_PHASE_STEPS) / _PHASE_STEPS).astype(np.complex64)
    half = circle.take(grains, mode="wrap").reshape(-1, WIDTH // _DIRECTIONS, _DIRECTIONS)
    harmonics: Array = fft.fft(np.concatenate([half, half.conj()], axis=-1), norm="ortho")
    return harmonics


def _whatever_the_turn(grains: Array) -> Plane:
    """Return unit vectors that a turn leaves as they are, and that chance leaves unrelated."""
    harmonics = _harmonics(grains)[:, :_COARSE_RINGS, :_DIRECTIONS]
    # Neighbouring rings turn together, so their product does not turn at all.
    product = (harmonics[:, 1:] * harmonics[:, :-1].conj()).reshape(len(grains), -1)
    tiny = np.finfo(np.float32).tiny
    summaries = product.imag / np.sqrt(np.abs(product) + tiny)
    unit: Plane = summaries / (np.linalg.norm(summaries, axis=1, keepdims=True) + tiny)
    return unit


def _candidates(summaries: Plane, block: slice) -> tuple[Indices, Indices]:
    """Pair each row of a block with the few earlier rows that are most like it."""
    similarity = summaries[block] @ summaries[: block.stop].T
    similarity[:, block] = np.tril(similarity[:, block], -1)
    rows, pairs = np.arange(len(similarity)), []
    for _ in range(_MOST_CANDIDATES):
        best = similarity.argmax(axis=1)
        is_close = similarity[rows, best] > _WORTH_TURNING
        pairs.append([rows[is_close] + block.start, best[is_close]])
        similarity[rows, best] = 0
    later, earlier = np.concatenate(pairs, axis=1)
    return later, earlier
