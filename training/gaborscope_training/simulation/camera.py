"""How a camera sees a simulated cloud, with all that it adds which is no excitation."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import ndimage

from gaborscope.arrays import Array, Floats, Plane
from gaborscope_training.simulation.lab import NONE

if TYPE_CHECKING:
    from gaborscope_training.simulation.scene import Scene

# Of a dust ring, in pixels: the distance over which it fades, and the period of its first wave.
_DUST_SIZES, _DUST_PERIODS = (3.0, 28.0), (5.0, 26.0)


class Framing(NamedTuple):
    """The picture's rows and columns, and where the cloud's centre and axis lie in it."""

    shape: tuple[int, int]
    x: float
    y: float
    angle: float = 0.0
    magnification: float = 1.0

    def offsets(self) -> tuple[Array, Array]:
        """Return each pixel's offset from the cloud's centre, along its axis and across it."""
        y, x = np.ogrid[: self.shape[0], : self.shape[1]]
        dx, dy = ((d / self.magnification).astype(np.float32) for d in (x - self.x, y - self.y))
        if self.angle == 0:
            return dx, dy
        cos, sin = self._direction
        return dx * cos + dy * sin, dy * cos - dx * sin

    def pixel(self, along: float, across: float) -> tuple[float, float]:
        """Return the x and y in the picture of an offset from the cloud's centre."""
        cos, sin = (self.magnification * part for part in self._direction)
        return self.x + along * cos - across * sin, self.y + along * sin + across * cos

    @property
    def _direction(self) -> tuple[float, float]:
        return math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))


def image(scene: "Scene", framing: Framing) -> Plane:
    """Return the optical depth, as a lab's software would give it."""
    lab, random, depth = scene.lab, scene.random, _optical_depth(scene, framing)
    # Fewer photons pass the dense core, so it is noisier.
    scatter = random.uniform(*lab.noise) * np.sqrt((1 + np.exp(depth.clip(max=3))) / 2)
    noise = random.standard_normal(depth.shape, np.float32)
    if lab.grain != NONE:
        noise = ndimage.gaussian_filter(noise, random.uniform(*lab.grain))
        noise /= math.sqrt(noise.std())
    return _with_stale_rows(scene, framing, depth + scatter * noise).astype(np.float32)


def frames(scene: "Scene", framing: Framing) -> Array:
    """Return the 16-bit frames atoms, light and dark."""
    random, (rows, columns) = scene.random, framing.shape
    depth = _with_stale_rows(scene, framing, _optical_depth(scene, framing))
    y, x = np.ogrid[:rows, :columns]
    beam = 1500 * np.exp(-2 * ((x / columns - 0.5) ** 2 + (y / rows - 0.5) ** 2))
    light = [beam * np.exp(-depth) * random.uniform(0.96, 1.04), beam, 0 * beam]
    counts = random.poisson(light) + random.normal(100, 3, (3, rows, columns))
    return counts.round().astype(np.uint16)


def _optical_depth(scene: "Scene", framing: Framing) -> Floats:
    lab, uniform, (x, y) = scene.lab, scene.random.uniform, framing.offsets()
    distance = (x / scene.radius_x) ** 2 + (y / scene.radius_y) ** 2
    density = scene.density(x, y) * _lumps(scene, framing)
    density += uniform(*lab.halo) * np.exp(-distance / uniform(0.6, 1.6))
    if lab.second_cloud != NONE:
        density += _second_cloud(scene, x, y)
    depth: Floats = ndimage.gaussian_filter(density, uniform(*lab.blur) * framing.magnification)
    depth *= uniform(*lab.peak)
    for _ in range(1 + lab.more_fringes):
        depth += _fringes(scene, x, y)
    if lab.dust != NONE:
        for share in 1, *uniform(0, 1, scene.random.integers(4)):
            depth += share * uniform(*lab.dust) * _dust_ring(scene, x, y)
    if lab.column_noise != NONE:
        depth += uniform(*lab.column_noise) * _column_offsets(scene, framing.shape[1])
    return depth


def _lumps(scene: "Scene", framing: Framing) -> Floats:
    """Return a smooth random factor around 1."""
    lab, random = scene.lab, scene.random
    size = random.uniform(*lab.lump_size) * framing.magnification
    down, across = (_bumps(length, size) for length in framing.shape)
    field = down @ random.standard_normal((down.shape[1], across.shape[1])) @ across.T
    lumps: Floats = 1 + random.uniform(*lab.lumps) / float(field.std()) * field.astype(np.float32)
    return lumps


def _bumps(length: int, size: float) -> Floats:
    offsets = np.arange(length)[:, np.newaxis] - np.arange(-size, length + size, 1.5 * size)
    bumps: Floats = np.exp(-0.5 * np.minimum((offsets / size) ** 2, 100))
    return bumps


def _fringes(scene: "Scene", x: Floats, y: Floats) -> Array:
    lab, uniform = scene.lab, scene.random.uniform
    towards, wavenumber = uniform(0, math.pi), 2 * math.pi / uniform(*lab.fringe_period)
    across = x * math.cos(towards) + y * math.sin(towards)
    along = y * math.cos(towards) - x * math.sin(towards)
    phase = wavenumber * (across + uniform(*lab.fringe_curvature) * along**2 / 2)
    phase += uniform(0, math.tau)
    waves: Array = uniform(*lab.fringes) * np.sin(phase.astype(np.float32))
    return waves


def _dust_ring(scene: "Scene", x: Floats, y: Floats) -> Array:
    """Return rings that reach 1, somewhere on the cloud. Far from focus they crowd outwards."""
    uniform = scene.random.uniform
    dx, dy = x - uniform(-0.9, 0.9) * scene.radius_x, y - uniform(-0.9, 0.9) * scene.radius_y
    distance = np.sqrt(dx * dx + dy * dy).astype(np.float32)
    waves = (distance / np.float32(uniform(*_DUST_PERIODS))) ** scene.random.choice((1, 1, 2))
    fading = (distance / np.float32(uniform(*_DUST_SIZES))) ** scene.random.choice((1, 2))
    rings: Array = np.cos(math.tau * waves + uniform(0, math.tau)) * np.exp(
        -fading.clip(max=50) / 2
    )
    return rings


def _column_offsets(scene: "Scene", columns: int) -> Floats:
    blur = max(scene.random.uniform(-1.5, 1.5), 0.01)
    offsets: Floats = ndimage.gaussian_filter1d(scene.random.standard_t(4, columns), blur)
    return offsets / float(offsets.std())


def _second_cloud(scene: "Scene", x: Floats, y: Floats) -> Floats:
    uniform = scene.random.uniform
    size, towards, apart = uniform(0.15, 0.5), uniform(0, math.tau), uniform(0.6, 1.6)
    dx = x / scene.radius_x - (1 + size * apart) * math.cos(towards)
    dy = y / scene.radius_y - (1 + size * apart) * math.sin(towards)
    cloud: Floats = np.maximum(1 - (dx * dx + dy * dy) / size**2, 0) ** 1.5
    return uniform(*scene.lab.second_cloud) * cloud


def _with_stale_rows(scene: "Scene", framing: Framing, depth: Floats) -> Floats:
    """Rows of the light frame show no atoms, and those of the last shot another cloud."""
    if scene.lab.stale_rows == NONE:
        return depth
    random = scene.random
    first = int(framing.y + random.uniform(-0.8, 0.8) * min(scene.radius_x, scene.radius_y))
    rows = slice(first, first + round(random.uniform(*scene.lab.stale_rows)))
    other = np.roll(depth, random.integers(-25, 26, 2), (0, 1))[rows]
    depth[rows] = other * random.choice((0, random.uniform(0.3, 1.3)))
    return depth
