"""A shot as a density: the image itself, or the optical depth of its camera frames.

Nothing here touches every pixel. The cloud is sought on a sparse grid, and only the region
around it is converted.
"""

import math
from dataclasses import replace

import numpy as np

from gaborscope.arrays import Array, Floats
from gaborscope.features.clouds.beams import LIKELY, odds_by_noise
from gaborscope.features.clouds.exposure import is_mosaic, with_true_sign
from gaborscope.features.clouds.planes import edge_of, ranked_extreme, smoothed
from gaborscope.features.clouds.stale_rows import rows_without_counts
from gaborscope.features.geometry import View
from gaborscope.features.status import FailedShot, Status
from gaborscope.images.shot import Shot

_OVERVIEW_SAMPLES, _MOST_OVERVIEW_SAMPLES = 6_000, 70_000
_MOST_TAPS = 3
_MOST_OBLONG = 100
# Where less than this share of the beam's peak arrives, the optical depth is mostly noise.
_LIT_FOR_SEARCH, _LIT_FOR_MEASURING = 0.08, 0.02
_OPAQUE_DEPTH = 4.2
# An optical depth of 20 would take 5e8 counts of light, so larger values are in another unit.
DEEPEST_IMAGE = 20
# As a share of the brightest in a stack. Stray light in a dark frame stays below this.
_FAINTEST_CLOUD = 0.1
# The probe's power changes by less than this share between two frames.
_FLICKER = 0.15
# Colour maps such as viridis rise evenly in this brightness, and not in the channels' mean.
_LUMA = np.array([0.299, 0.587, 0.114])


class OpticalDepth:
    """A finished image, in any unit.

    `shot` is cut to the apparatus's region, and rows and columns count from its corner. Only the
    views that `region` returns are in the uploaded image's pixels. `lost` marks rows to ignore.
    """

    def __init__(self, shot: Shot) -> None:
        self.shot = shot = shot.within_region()
        self.warnings: list[str] = []
        rows, columns = shot.shape
        if max(shot.shape) > _MOST_OBLONG * min(shot.shape):
            raise FailedShot(
                Status.UNFAMILIAR, "The image is a thin strip. Check its rows and columns."
            )
        # A step of 4 still sees the smallest cloud that we can measure.
        step = min(math.ceil(math.sqrt(rows * columns / _OVERVIEW_SAMPLES)), 4)
        step = max(step, round(math.sqrt(rows * columns / _MOST_OVERVIEW_SAMPLES)))
        self.step = max(1, min(step, rows // 16, columns // 16))
        self.lost = np.zeros(rows, bool)
        self._is_mosaic = False
        frames = [with_true_sign(f, self.step, isinstance(self, CameraFrames)) for f in shot.frames]
        if any(mended is not frame for mended, frame in zip(frames, shot.frames, strict=True)):
            self.shot = replace(shot, frames=tuple(frames))
            self.warnings.append(
                "The counts were read with the wrong sign and had wrapped around, which was "
                "undone. Check whether the software takes them for signed or unsigned integers."
            )
        self.sparse = [
            frame[:: self.step, :: self.step].astype(float, "C") for frame in self.shot.frames
        ]

    def lose(self, rows: Array) -> None:
        """Take the marked rows for missing from now on."""
        self.lost |= rows
        for frame in self.sparse:
            frame[self.lost[:: self.step][: len(frame)]] = np.nan

    def on_grid(self) -> Floats:
        """Return the density at every `step`-th row and column."""
        return self._density(self.sparse, _LIT_FOR_SEARCH)

    def region(self, rows: slice, columns: slice, block: int) -> tuple[Floats, View]:
        """Return the density in a box, averaged over blocks of `block` x `block` pixels."""
        offsets, (x, y) = self._taps(block), self.shot.origin
        frames = [frame[rows, columns] for frame in self.shot.frames]
        if block > 1 or self._is_mosaic:
            frames = [_block_means(frame, block, offsets) for frame in frames]
        middle = sum(offsets) / len(offsets)
        view = View.upright(x + columns.start + middle, y + rows.start + middle, block)
        density = self._density(frames, _LIT_FOR_MEASURING)
        if self.lost.any():
            density[self.lost_blocks(rows, block)] = np.nan
        return density, view

    def lost_blocks(self, rows: slice, block: int) -> Array:
        """Mark the rows of a `region` that draw on a lost row."""
        lost, offsets = self.lost[rows], self._taps(block)
        return np.logical_or.reduce([lost[tap] for tap in _tap_slices(len(lost), block, offsets)])  # type: ignore[no-any-return]

    def every_row(self, rows: slice, columns: slice) -> Floats:
        """Return the density in a box, with no averaging. The columns may have a step."""
        frames = [frame[rows, columns] for frame in self.shot.frames]
        return self._density(frames, _LIT_FOR_MEASURING)

    def check_core(self, rows: slice, columns: slice) -> None:
        """Fail the shot if the middle of its cloud, in this box, is beyond the range recorded."""
        core = self._density([frame[rows, columns] for frame in self.shot.frames], 0)
        if self.lost.any():
            core = core[~self.lost[rows]]
        if core.size and np.count_nonzero(core == core.max()) > 0.3 * core.size:
            raise FailedShot(
                Status.SATURATED,
                "The top of the cloud is cut flat at the image's highest value. "
                "Export it with a wider range, or let the cloud expand for longer.",
            )

    def _taps(self, block: int) -> list[int]:
        """Return which of a block's rows and columns are read. A mosaic's colours count alike."""
        if self._is_mosaic:
            return [(block - 1) // 2, (block + 1) // 2]
        taps = min(block, _MOST_TAPS)
        return [(2 * tap + 1) * block // (2 * taps) for tap in range(taps)]

    def _density(self, frames: list[Array], lit: float) -> Floats:
        return frames[0].astype(float, "C")


class FalseColour(OpticalDepth):
    """A picture in false colour, whose brightness stands for the density."""

    def __init__(self, shot: Shot) -> None:
        super().__init__(shot)
        colours = np.reshape(self.sparse, (3, -1))
        colours = colours[:, (_LUMA @ colours).argsort()]
        jumps = np.abs(np.diff(colours)).max(axis=0) > np.ptp(colours) / 4
        if jumps.mean() > 0.001:
            raise FailedShot(
                Status.UNFAMILIAR,
                "Different colours of this picture are equally bright, as with the colour map jet, "
                "so the density cannot be read from it. Send a grey image, or the values.",
            )
        self.warnings.append(
            "The picture is in colour, and its brightness was taken for the density. "
            "A colour map can distort that, so send the values themselves if you can."
        )

    def _density(self, frames: list[Array], lit: float) -> Floats:
        return np.tensordot(_LUMA, np.array(frames, float, order="C"), 1)


class CameraFrames(OpticalDepth):
    """Atoms, light and optionally dark. Frames that cannot give an optical depth fail here."""

    def __init__(self, shot: Shot) -> None:
        super().__init__(shot)
        frames, dark = self.shot.frames, _with_dark(self.sparse)[2]
        self.read_noise = _noise(dark) * math.sqrt(2)
        self._is_mosaic = is_mosaic(frames[1], float(np.sort(dark[len(dark) // 2])[0]))
        if self._is_mosaic:
            self.sparse = [_block_means(frame, self.step, [0, 1]) for frame in frames]
        if _are_finished_images(frames, self.sparse):
            raise FailedShot(
                Status.UNFAMILIAR,
                f"These are {'two' if len(frames) == 2 else 'three'} finished images, not the "
                "camera frames atoms, light and dark: each shows a cloud. "
                "Send them one at a time, or to /predict/batch.",
            )
        if len(frames) == 2:
            self.warnings.append(
                "There is no dark frame, so the camera's own offset counts as light "
                "and the optical depth comes out too low. "
                "If these are two finished images and not camera frames, send each alone."
            )
        # Reading every row of a large frame takes a quarter of the request, so the grid goes first.
        if rows_without_counts(tuple(self.sparse), self.read_noise).any():
            self.lose(rows_without_counts(frames, self.read_noise))
        atoms, light, dark = _with_dark(self.sparse)
        beam = light - dark
        self.beam = _brightest(beam)
        floor = max(3 * _noise(beam), 0.02 * _brightest(dark))
        _check_exposure(_brightest(atoms - dark), self.beam, floor, dark - np.fmin(atoms, light))
        self._check_camera_range(light, 0.5)

    def check_core(self, rows: slice, columns: slice) -> None:
        frames, kept = self.shot.frames, ~self.lost_blocks(rows, 1)
        cores = [_block_means(frame[rows, columns], 1, self._taps(1))[kept] for frame in frames]
        atoms, light, dark = _with_dark(cores)
        if not light.size:
            return
        self._check_camera_range(frames[1][rows, columns][~self.lost[rows]].astype(float), 0.05)
        faintest = np.maximum((light - dark) * math.exp(-_OPAQUE_DEPTH), self.read_noise)
        if np.mean(atoms - dark <= faintest) > 0.4:
            raise FailedShot(
                Status.SATURATED,
                "Almost no light gets through the cloud's core, so a dip there cannot be seen. "
                "Detune the probe, or let the cloud expand for longer.",
            )

    def _check_camera_range(self, light: Floats, share: float) -> None:
        if _plateau(light, self.shot.frames[1].dtype.kind != "f") > share:
            raise FailedShot(
                Status.SATURATED,
                f"The camera is saturated: the light frame is stuck at {np.nanmax(light):g} "
                "counts. Lower the probe's power, the exposure or the gain.",
            )

    def _density(self, frames: list[Array], lit: float) -> Floats:
        atoms, light, dark = _with_dark(frames)
        # Single precision holds 16-bit counts exactly, and takes a third of the time.
        exact = np.result_type(np.float32, *frames)
        atoms, light = (np.subtract(one, dark, dtype=exact, order="C") for one in (atoms, light))
        light[light < max(lit * self.beam, min(4 * self.read_noise, 0.3 * self.beam))] = np.nan
        passed = (atoms / light).astype(np.float32, copy=False)
        np.maximum(passed, math.exp(-_OPAQUE_DEPTH - 1), out=passed)
        depth: Floats = np.negative(np.log(passed, out=passed), dtype=float)
        if saturation := self.shot.apparatus.saturation_counts:
            depth += np.subtract(light, atoms, dtype=float) / saturation
        return depth


def optical_depth(shot: Shot) -> OpticalDepth:
    if len(shot.frames) == 1:
        return OpticalDepth(shot)
    return FalseColour(shot) if shot.colour else CameraFrames(shot)


def _are_finished_images(frames: tuple[Array, ...], sparse: list[Floats]) -> bool:
    """Tell whether each frame shows a cloud, where a camera's would show the beam or nothing."""
    if np.ptp(sparse[-1]) < _FAINTEST_CLOUD * np.ptp(sparse[-2]):
        return False
    bases = [_background(samples) for samples in sparse]
    peaks = [_brightest(samples) - base for samples, base in zip(sparse, bases, strict=True)]
    if not all(
        peak > max(3 * _noise(samples), _FAINTEST_CLOUD * max(peaks))
        for samples, peak in zip(sparse, peaks, strict=True)
    ):
        return False
    if may_be_counts(sparse[1], peaks[1]) and _may_share_a_beam(sparse, max(peaks)):
        return False
    if len(frames) == 3 and not any(map(_holds_counts, sparse)):
        return True
    return all(map(_shows_cloud, frames, sparse, bases, peaks))


def _may_share_a_beam(sparse: list[Floats], peak: float) -> bool:
    """Atoms only take light away. Of three frames, two must be alike and the third shadowed."""

    def is_brighter(one: Floats, other: Floats) -> bool:
        return _brightest(one - other) > max(_FLICKER * peak, 2 * _noise(one - other))

    if len(sparse) == 2:
        return not is_brighter(*sparse)
    atoms, light, again = sorted(sparse, key=np.nansum)
    is_shadowed = is_brighter(light, atoms) and not is_brighter(atoms, light)
    return is_shadowed and not is_brighter(again, light)


def _shows_cloud(frame: Array, samples: Floats, base: float, peak: float) -> bool:
    """A cloud leaves the background all around it. A wide beam lights the edges unevenly."""
    edges = edge_of(samples)
    low, high = np.sort(edges)[[len(edges) // 4, -len(edges) // 4]]
    is_even = high - low < max(_FAINTEST_CLOUD * peak, 2 * _noise(samples))
    return is_even and odds_by_noise(frame, samples, base, peak) < LIKELY


def _background(frame: Floats) -> float:
    """Zeros are left out, because a mask or padding would pass for the background."""
    values = frame[np.isfinite(frame) & (frame != 0)]
    return float(np.percentile(values, 20)) if values.size else 0.0


def _holds_counts(frame: Floats) -> bool:
    """A camera's offset keeps its counts above zero. A finished image's background is at zero."""
    return bool(frame.max() > DEEPEST_IMAGE and frame.min() > 0)


def may_be_counts(samples: Floats, height: float) -> bool:
    """An optical depth is small and scatters around zero. Counts, in any unit, do not."""
    return height > DEEPEST_IMAGE or not np.fmin.reduce(samples, axis=None) < 0


def _check_exposure(atoms: float, light: float, floor: float, dark_excess: Floats) -> None:
    if _brightest(dark_excess) > max(floor, 0.5 * atoms, 0.5 * light):
        raise FailedShot(
            Status.SWAPPED_FRAMES,
            "The dark frame is brighter than another. Send them in the order atoms, light, dark. "
            "If they are three finished images, send each alone.",
        )
    for name, level in ("light", light), ("atoms", atoms):
        if level <= max(floor, 0.2 * atoms, 0.2 * light):
            raise FailedShot(
                Status.NO_LIGHT,
                f"The {name} frame holds no probe light. "
                "Check the probe laser, its shutter and the camera's trigger.",
            )


def _with_dark(frames: list[Floats]) -> list[Floats]:
    return frames if len(frames) == 3 else [*frames, np.zeros_like(frames[0])]


def _tap_slices(length: int, block: int, offsets: list[int]) -> list[slice]:
    starts = max(length - max(block - 1, *offsets), 0)
    return [slice(offset, offset + starts, block) for offset in offsets]


def _block_means(frame: Array, block: int, offsets: list[int]) -> Floats:
    rows, columns = (_tap_slices(length, block, offsets) for length in frame.shape)
    first, *others = (frame[y, x] for y in rows for x in columns)
    total: Floats = first.astype(float, "C")
    if others:
        for tap in others:
            total += tap
        total /= 1 + len(others)
    return total


def _brightest(frame: Floats) -> float:
    samples = np.ascontiguousarray(frame[::2, ::2])
    return float(smoothed(samples, 0.0, -math.inf, ranked_extreme(samples, 1.0, 4)).max())


def _noise(frame: Floats) -> float:
    """Return the scatter between neighbours, as a standard deviation that ignores hot pixels."""
    steps = np.sort(np.abs(np.diff(frame[:: max(frame.size // 1500, 1)])), axis=None)
    steps = steps[: np.searchsorted(steps, math.inf)]
    return float(steps[: len(steps) * 9 // 10].mean()) / 0.93 if len(steps) > 1 else 0.0


def _plateau(values: Array, counts: bool) -> float:
    """Return the share of the values that a limit has cut off at their maximum."""
    top = float(np.fmax.reduce(values, axis=None))
    at_top = np.count_nonzero(values == top)
    if at_top < values.size / 20:
        return 0.0
    # A pile with hardly any values just below it is a limit. So is a converter's full scale.
    span = top - float(np.fmin.reduce(values, axis=None))
    just_below = np.count_nonzero(values >= top - max(span / 50, 1.0 * counts)) - at_top
    full_scale = top >= 255 and math.frexp(top)[0] > 0.996
    return at_top / values.size if full_scale or (span > 0 and just_below < at_top / 3) else 0.0
