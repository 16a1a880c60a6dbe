"""A shot's optical depth: the image itself, or what its camera frames give.

Nothing here touches every pixel. The cloud is sought on a sparse grid, and only the region
around it is converted.
"""

import math
from dataclasses import replace

import numpy as np

from gaborscope.arrays import Array, Floats
from gaborscope.features.clouds.counts import is_mosaic, with_true_sign
from gaborscope.features.clouds.exposure import (
    check_camera_range,
    check_exposure,
    check_frames,
    pixel_noise,
)
from gaborscope.features.clouds.planes import at_top
from gaborscope.features.clouds.stale_rows import rows_without_counts
from gaborscope.features.geometry import View
from gaborscope.features.status import FailedShot, Status
from gaborscope.images.shot import SMALLEST_SIDE, Shot
from gaborscope.jit import compiled

# The grid's usual and largest number of samples. Its usual step is at most the last, in pixels,
# which still sees the smallest cloud that we can measure.
_GRID_SAMPLES, _MOST_GRID_SAMPLES, _WIDEST_STEP = 6_000, 70_000, 4
# A block is averaged from so many of its rows and columns, which bounds the time.
_MOST_TAPS = 3
# The long side over the short one. No camera's region of interest is like that.
_MOST_OBLONG = 100
# Where less than this share of the beam's peak arrives, the optical depth is mostly noise.
_LIT_FOR_SEARCH, _LIT_FOR_MEASURING = 0.08, 0.02
# So it is under this many times the read noise, unless that is over this share of the beam.
_LIT_OVER_NOISE, _ALWAYS_LIT = 4.0, 0.3
# At this optical depth 1.5% of the light is left, about what scattering and fringes add.
_OPAQUE_DEPTH = 4.2
# The shares of a cloud's middle that may be cut flat, be opaque, or have saturated light.
# Noise alone stays below them in simulated shots. Of the whole light frame, half may be saturated.
_MOST_FLAT, _MOST_OPAQUE, _MOST_SATURATED, _MOST_OF_FRAME = 0.3, 0.4, 0.05, 0.5
# Colour maps such as viridis rise evenly in this brightness, and not in the channels' mean.
_LUMA = np.array([0.299, 0.587, 0.114])
# In the order of their brightness, at most this share of a map's colours jump by this much of
# the range. Those of jet do so all the time.
_MOST_JUMPS, _COLOUR_JUMP = 0.001, 0.25


def optical_depth(shot: Shot) -> "OpticalDepth":
    if len(shot.frames) == 1:
        return OpticalDepth(shot)
    return FalseColour(shot) if shot.colour else CameraFrames(shot)


class OpticalDepth:
    """That of a finished image, in any unit.

    `shot` is cut to the apparatus's region, and rows and columns count from its corner. Only the
    views that `region` returns are in the uploaded image's pixels. `lost` marks the rows to
    ignore, if `has_lost_rows`.
    """

    def __init__(self, shot: Shot) -> None:
        self.shot = shot = shot.within_region()
        self.shape = rows, columns = shot.shape
        self.warnings: list[str] = []
        if max(rows, columns) > _MOST_OBLONG * min(rows, columns):
            raise FailedShot(
                Status.UNFAMILIAR, "The image is a thin strip. Check its rows and columns."
            )
        step = min(math.ceil(math.sqrt(rows * columns / _GRID_SAMPLES)), _WIDEST_STEP)
        step = max(step, round(math.sqrt(rows * columns / _MOST_GRID_SAMPLES)))
        self.step = step = max(1, min(step, rows // SMALLEST_SIDE, columns // SMALLEST_SIDE))
        self.lost, self.has_lost_rows = np.zeros(rows, bool), False
        self._is_mosaic = False
        if frames := with_true_sign(shot.frames, step, isinstance(self, CameraFrames)):
            self.shot = replace(shot, frames=frames)
            self.warnings.append(
                "The counts were read with the wrong sign and had wrapped around, which was "
                "undone. Check whether the software takes them for signed or unsigned integers."
            )
        self._grids = [frame[::step, ::step].astype(float, "C") for frame in self.shot.frames]

    def lose(self, rows: Array) -> None:
        """Take the marked rows for missing from now on."""
        self.lost |= rows
        self.has_lost_rows = bool(self.lost.any())
        self._grids = [
            np.where(self.lost[:: self.step][: len(grid), np.newaxis], np.nan, grid)
            for grid in self._grids
        ]

    def on_grid(self) -> Floats:
        """Return it at every `step`-th row and column."""
        return self._of(self._grids, _LIT_FOR_SEARCH)

    def region(self, rows: slice, columns: slice, block: int) -> tuple[Array, View]:
        """Return it in a box, averaged over blocks of `block` x `block` pixels."""
        frames, (x, y), middle = self._cut(rows, columns), self.shot.origin, 0.0
        if block > 1 or self._is_mosaic:
            offsets = self._taps(block)
            frames = [_block_means(frame, block, offsets) for frame in frames]
            middle = sum(offsets) / len(offsets)
        depth = self._of(frames, _LIT_FOR_MEASURING)
        if self.has_lost_rows:
            depth = np.where(self.lost_blocks(rows, block)[:, np.newaxis], np.nan, depth)
        return depth, View.upright(x + columns.start + middle, y + rows.start + middle, block)

    def lost_blocks(self, rows: slice, block: int) -> Array:
        """Mark the rows of a `region` that draw on a lost row."""
        lost = self.lost[rows]
        taps = _tap_slices(len(lost), block, self._taps(block))
        return np.logical_or.reduce([lost[tap] for tap in taps])  # type: ignore[no-any-return]

    def every_row(self, rows: slice, columns: slice) -> Array:
        """Return it in a box, with no averaging. The columns may have a step."""
        return self._of(self._cut(rows, columns), _LIT_FOR_MEASURING)

    def check_middle(self, rows: slice, columns: slice) -> None:
        """Fail the shot if the middle of its cloud, in this box, is beyond the range recorded."""
        middle = self._of(self._cut(rows, columns), 0)
        if self.has_lost_rows:
            middle = middle[~self.lost[rows]]
        if at_top(middle)[1] > _MOST_FLAT * middle.size:
            raise FailedShot(
                Status.SATURATED,
                "The top of the cloud is cut flat at the image's highest value. "
                "Export it with a wider range, or let the cloud expand for longer.",
            )

    def _cut(self, rows: slice, columns: slice) -> list[Array]:
        return [frame[rows, columns] for frame in self.shot.frames]

    def _taps(self, block: int) -> list[int]:
        """Return which of a block's rows and columns are read. A mosaic's colours count alike."""
        if self._is_mosaic:
            return [(block - 1) // 2, (block + 1) // 2]
        taps = min(block, _MOST_TAPS)
        return [(2 * tap + 1) * block // (2 * taps) for tap in range(taps)]

    def _of(self, frames: list[Array], lit: float) -> Array:
        return _as_floats(frames)[0]


class FalseColour(OpticalDepth):
    """A picture whose brightness stands for the optical depth."""

    def __init__(self, shot: Shot) -> None:
        super().__init__(shot)
        colours = np.reshape(self._grids, (3, -1))
        colours = colours[:, (_LUMA @ colours).argsort()]
        jumps = np.abs(np.diff(colours)).max(axis=0) > _COLOUR_JUMP * np.ptp(colours)
        if jumps.mean() > _MOST_JUMPS:
            raise FailedShot(
                Status.UNFAMILIAR,
                "Different colours of this picture are equally bright, as with the colour map jet, "
                "so the density cannot be read from it. Send a grey image, or the values.",
            )
        self.warnings.append(
            "The picture is in colour, and its brightness was taken for the density. "
            "A colour map can distort that, so send the values themselves if you can."
        )

    def _of(self, frames: list[Array], lit: float) -> Array:
        return np.tensordot(_LUMA, np.array(frames, float, order="C"), 1)


class CameraFrames(OpticalDepth):
    """Atoms, light and optionally dark. Frames that cannot give an optical depth fail here."""

    def __init__(self, shot: Shot) -> None:
        super().__init__(shot)
        frames, dark = self.shot.frames, _with_dark(self._grids)[2]
        self._are_whole = frames[1].dtype.kind != "f"
        self._read_noise = pixel_noise(dark) * math.sqrt(2)
        self._is_mosaic = is_mosaic(frames[1], float(np.fmin.reduce(dark[len(dark) // 2])))
        if self._is_mosaic:
            self._grids = [_block_means(frame, self.step, [0, 1]) for frame in frames]
        check_frames(frames, self._grids)
        if len(frames) == 2:
            self.warnings.append(
                "There is no dark frame, so the camera's own offset counts as light "
                "and the optical depth comes out too low. "
                "If these are two finished images and not camera frames, send each alone."
            )
        # Reading every row of a large frame takes a quarter of the request, so the grid goes first.
        if rows_without_counts(self._grids, self._read_noise).any():
            self.lose(rows_without_counts(frames, self._read_noise))
        self._beam = check_exposure(*_with_dark(self._grids))
        check_camera_range(self._grids[1], self._are_whole, _MOST_OF_FRAME)

    def on_grid(self) -> Floats:
        return super().on_grid().astype(float)

    def check_middle(self, rows: slice, columns: slice) -> None:
        middles = self._cut(rows, columns)
        as_recorded = middles[1].astype(float, "C")
        if self._is_mosaic:
            middles = [_block_means(middle, 1, self._taps(1)) for middle in middles]
        if self.has_lost_rows:
            as_recorded = as_recorded[~self.lost[rows]]
            middles = [middle[~self.lost_blocks(rows, 1)] for middle in middles]
        if not middles[0].size:
            return
        check_camera_range(as_recorded, self._are_whole, _MOST_SATURATED)
        atoms, light, dark = _with_dark([middle.astype(float, "C") for middle in middles])
        faintest = np.maximum((light - dark) * math.exp(-_OPAQUE_DEPTH), self._read_noise)
        if np.count_nonzero(atoms - dark <= faintest) > _MOST_OPAQUE * atoms.size:
            raise FailedShot(
                Status.SATURATED,
                "Almost no light gets through the cloud's core, so a dip there cannot be seen. "
                "Detune the probe, or let the cloud expand for longer.",
            )

    def _of(self, frames: list[Array], lit: float) -> Array:
        atoms, light, dark = _with_dark(_as_floats(frames))
        noise = min(_LIT_OVER_NOISE * self._read_noise, _ALWAYS_LIT * self._beam)
        weakening = _weakening(atoms, light, dark, max(lit * self._beam, noise))
        depth: Array = np.log(weakening, out=weakening)
        if saturation := self.shot.apparatus.saturation_counts:
            depth = depth + np.subtract(light, atoms, dtype=float) / saturation
        return depth


@compiled
def _weakening(atoms: Array, light: Array, dark: Array, least_light: float) -> Array:
    """Return the light over what passed the atoms, or NaN where too little light arrived."""
    out: Array = np.empty(atoms.shape, np.float32)
    most = np.float32(math.exp(_OPAQUE_DEPTH + 1))
    for row in range(len(out)):
        for column in range(out.shape[1]):
            arrived = light[row, column] - dark[row, column]
            passed = atoms[row, column] - dark[row, column]
            ratio = most if passed * most <= arrived else np.float32(arrived / passed)
            out[row, column] = ratio if arrived >= least_light else np.float32(math.nan)
    return out


def _as_floats(frames: list[Array]) -> list[Array]:
    """Return them as the compiled loops take them. Single precision holds 16 bits exactly."""
    kind = np.float32 if np.result_type(np.float32, *frames) == np.float32 else np.float64
    return [frame.astype(kind, "C", copy=not frame.flags.writeable) for frame in frames]


def _with_dark(frames: list[Array]) -> list[Array]:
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
