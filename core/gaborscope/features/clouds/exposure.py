"""Whether frames are a camera's, in the right order, with enough light and not too much.

Each check reads a sparse grid of each frame.
"""

import math

import numpy as np

from gaborscope.arrays import Array, Floats
from gaborscope.features.clouds.beams import LIKELY, odds_by_noise
from gaborscope.features.clouds.planes import at_top, edge_spread, extremes, smoothed
from gaborscope.features.status import FailedShot, Status
from gaborscope.jit import compiled

# An optical depth of 20 would take 5e8 counts of light, so larger values are in another unit.
DEEPEST_IMAGE = 20
# As a share of the brightest in a stack. Stray light in a dark frame stays below this.
_FAINTEST_CLOUD = 0.1
# The probe's power changes by less than this share between two frames.
_FLICKER = 0.15
# In units of the pixels' noise. Smoothed noise seldom reaches the first, and never the second.
_LIKELY_SIGNAL, _CERTAIN_SIGNAL = 2.0, 3.0
# A frame has no light under this share of the camera's offset, which drifts by less, or under
# this share of the other frame. A dark frame that exceeds them by the last share is a lit one.
_OFFSET_DRIFT, _UNLIT, _LIT_DARK = 0.02, 0.2, 0.5
# A cloud covers less than four fifths of a finished image.
_BACKGROUND_PERCENTILE = 20
# The brightest of a frame leaves out so many hot pixels.
_HOT_PIXELS = 3
# The noise is the mean of this share of about so many steps between pixels, the smallest first.
# For normal noise that mean is the last number times the standard deviation.
_QUIET_SHARE, _NOISE_SAMPLES, _QUIET_MEAN = 0.9, 1500, 0.93
# A limit has piled up at least this share of the values. Within this share of their range below
# it, there are then under this many for each one in the pile.
_LEAST_PILE, _JUST_BELOW, _SPARSE_BELOW = 0.05, 0.02, 1 / 3
# A converter's full scale is just under a power of two, from 8 bits up.
_LEAST_FULL_SCALE = 255


def check_frames(frames: tuple[Array, ...], grids: list[Floats]) -> None:
    if _are_finished_images(frames, grids):
        raise FailedShot(
            Status.UNFAMILIAR,
            f"These are {'two' if len(frames) == 2 else 'three'} finished images, not the "
            "camera frames atoms, light and dark: each shows a cloud. "
            "Send them one at a time, or to /predict/batch.",
        )


def check_exposure(atoms: Floats, light: Floats, dark: Floats) -> float:
    """Return the beam's peak in counts, or fail the shot."""
    noise = pixel_noise(light[_noise_rows(light)] - dark[_noise_rows(dark)])
    of_atoms, beam, offset, dark_excess = _levels(atoms, light, dark)
    floor, brighter = max(_CERTAIN_SIGNAL * noise, _OFFSET_DRIFT * offset), max(of_atoms, beam)
    if dark_excess > max(floor, _LIT_DARK * brighter):
        raise FailedShot(
            Status.SWAPPED_FRAMES,
            "The dark frame is brighter than another. Send them in the order atoms, light, dark. "
            "If they are three finished images, send each alone.",
        )
    for name, level in ("light", beam), ("atoms", of_atoms):
        if level <= max(floor, _UNLIT * brighter):
            raise FailedShot(
                Status.NO_LIGHT,
                f"The {name} frame holds no probe light. "
                "Check the probe laser, its shutter and the camera's trigger.",
            )
    return beam


def check_camera_range(light: Floats, are_whole: bool, most: float) -> None:
    """Fail the shot if a limit has cut off more than the share `most` of these counts."""
    top, piled = at_top(light)
    if piled <= max(most, _LEAST_PILE) * light.size:
        return
    span = top - float(np.fmin.reduce(light, axis=None))
    just_below = np.count_nonzero(light >= top - max(_JUST_BELOW * span, are_whole)) - piled
    is_full_scale = top >= _LEAST_FULL_SCALE and math.frexp(top)[0] >= _LEAST_FULL_SCALE / 256
    if is_full_scale or (span > 0 and just_below < _SPARSE_BELOW * piled):
        raise FailedShot(
            Status.SATURATED,
            f"The camera is saturated: the light frame is stuck at {top:g} "
            "counts. Lower the probe's power, the exposure or the gain.",
        )


def may_be_counts(samples: Floats, height: float) -> bool:
    """An optical depth is small and scatters around zero. Counts, in any unit, do not."""
    return height > DEEPEST_IMAGE or not np.fmin.reduce(samples, axis=None) < 0


def pixel_noise(grid: Floats) -> float:
    """Return the scatter between neighbours, as a standard deviation that ignores hot pixels."""
    rows = grid[_noise_rows(grid)]
    steps = np.abs(rows[:, 1:] - rows[:, :-1]).ravel()
    steps.sort()
    quiet = int(_QUIET_SHARE * steps.searchsorted(math.inf))
    return float(np.add.reduce(steps[:quiet])) / quiet / _QUIET_MEAN if quiet else 0.0


def _noise_rows(grid: Floats) -> slice:
    return slice(None, None, max(grid.size // _NOISE_SAMPLES, 1))


def _are_finished_images(frames: tuple[Array, ...], grids: list[Floats]) -> bool:
    """Tell whether each frame shows a cloud, where a camera's would show the beam or nothing."""
    *_, before, last = grids
    if last.max() - last.min() < _FAINTEST_CLOUD * (before.max() - before.min()):
        return False
    bases = [_background(grid) for grid in grids]
    peaks = [_brightest(grid) - base for grid, base in zip(grids, bases, strict=True)]
    if not all(
        peak > max(_CERTAIN_SIGNAL * pixel_noise(grid), _FAINTEST_CLOUD * max(peaks))
        for grid, peak in zip(grids, peaks, strict=True)
    ):
        return False
    if may_be_counts(grids[1], peaks[1]) and _may_share_a_beam(grids, max(peaks)):
        return False
    if len(frames) == 3 and not any(map(_holds_counts, grids)):
        return True
    return all(map(_shows_cloud, frames, grids, bases, peaks))


def _may_share_a_beam(grids: list[Floats], peak: float) -> bool:
    """Atoms only take light away. Of three frames, two must be alike and the third shadowed."""

    def is_brighter(one: Floats, other: Floats) -> bool:
        excess = one - other
        return _brightest(excess) > max(_FLICKER * peak, _LIKELY_SIGNAL * pixel_noise(excess))

    if len(grids) == 2:
        return not is_brighter(*grids)
    atoms, light, again = sorted(grids, key=np.nansum)
    is_shadowed = is_brighter(light, atoms) and not is_brighter(atoms, light)
    return is_shadowed and not is_brighter(again, light)


def _shows_cloud(frame: Array, grid: Floats, base: float, peak: float) -> bool:
    """A cloud leaves the background all around it. A wide beam lights the edges unevenly."""
    is_even = edge_spread(grid) < max(_FAINTEST_CLOUD * peak, _LIKELY_SIGNAL * pixel_noise(grid))
    return is_even and odds_by_noise(frame, grid, base, peak) < LIKELY


def _background(grid: Floats) -> float:
    """Zeros are left out, because a mask or padding would pass for the background."""
    values = grid[np.isfinite(grid) & (grid != 0)]
    return float(np.percentile(values, _BACKGROUND_PERCENTILE)) if values.size else 0.0


def _holds_counts(grid: Floats) -> bool:
    """A camera's offset keeps its counts above zero. A finished image's background is at zero."""
    return bool(grid.max() > DEEPEST_IMAGE and grid.min() > 0)


def _brightest(grid: Floats) -> float:
    return _peak(np.ascontiguousarray(grid[::2, ::2]))


@compiled
def _levels(atoms: Floats, light: Floats, dark: Floats) -> tuple[float, float, float, float]:
    """Return the peaks of both frames' light, of the dark frame, and of its excess over them."""
    planes = np.empty((4, (len(dark) + 1) // 2, (dark.shape[1] + 1) // 2))
    for row in range(planes.shape[1]):
        for column in range(planes.shape[2]):
            at = 2 * row, 2 * column
            planes[0, row, column] = atoms[at] - dark[at]
            planes[1, row, column] = light[at] - dark[at]
            planes[2, row, column] = dark[at]
            planes[3, row, column] = dark[at] - np.fmin(atoms[at], light[at])
    return _peak(planes[0]), _peak(planes[1]), _peak(planes[2]), _peak(planes[3])


@compiled
def _peak(samples: Floats) -> float:
    return smoothed(samples, 0.0, -math.inf, extremes(samples, _HOT_PIXELS + 1)[1])[2]
