"""Pictures of flat condensates from any lab. A state is slow to compute, so each gets several."""

import io
import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from PIL import Image
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from gaborscope.arrays import Floats, Indices, Plane
from gaborscope.features.cores.recipe import CORE, FULL_WIDTH_PER_SIGMA
from gaborscope_training.simulation import camera
from gaborscope_training.simulation.camera import Framing
from gaborscope_training.simulation.condensate import SPACING
from gaborscope_training.simulation.flat_traps import FlatTrap
from gaborscope_training.simulation.lab import Lab
from gaborscope_training.simulation.released import Released, Truth
from gaborscope_training.simulation.scene import Scene
from gaborscope_training.simulation.trap import between
from gaborscope_training.simulation.variety import with_faults
from gaborscope_training.simulation.vortices import SOUND, FlatCloud, drawn, stirred

# In pixels: a core's full width at half depth, and the radius of its cloud.
_WIDTHS, _RADII = (2.0, 15.0), (16.0, 150.0)


class CoreShot(NamedTuple):
    """`cores` has their x and y in pixels. `distance` says how far out points lie, in radii."""

    image: Plane
    cores: Floats
    width: float
    distance: Callable[[Floats], Floats]

    @property
    def truths(self) -> list[Truth]:
        """The cores from left to right."""
        return [Truth(CORE, "", x, y, self.width) for x, y in sorted(self.cores.tolist())]

    def paired(self, points: Floats, within: float) -> tuple[Indices, Indices]:
        """Pair points with cores, one to one. Return the indices of each kind."""
        gaps = cdist(points.reshape(-1, 2), self.cores)
        found, cores = linear_sum_assignment(np.where(gaps <= within, gaps, 1e6))
        near = gaps[found, cores] <= within
        return found[near], cores[near]


def plain_cloud(random: Generator, count: int | None = None) -> FlatCloud:
    """Return a Gross-Pitaevskii state, by default with 0 to 50 vortices."""
    if count is None:
        count = 0 if random.random() < 0.35 else int(between(1, 51, random))
    least = 20 + 4 * math.sqrt(count)
    trap = FlatTrap.draw(between(least, max(60, 1.1 * least), random), random)
    return stirred(trap, count, random.uniform(*SOUND), random)


def drawn_cloud(random: Generator) -> FlatCloud:
    """Return a lattice of up to 400 cores, or a cloud of any size with a few or none."""
    lattice, sound = random.random() < 0.15, between(*SOUND, random)
    count = int(between(7, 400, random) if lattice else between(0.25, 40, random))
    radius = max(between(14, 110, random), (4 if lattice else 6) * math.sqrt(count))
    trap = FlatTrap.draw(radius, random)
    # The solver needs soft walls, and room for a ring's flow. A formula needs neither.
    if trap.steepness > 2:
        sharper, smaller = between(0.8, 2.5, random), random.uniform(0.6, 1.0)
        trap = replace(trap, steepness=sharper * trap.steepness, hole=smaller * trap.hole)
    return drawn(trap, count, sound, lattice, random)


def plain_shot(cloud: FlatCloud, random: Generator) -> CoreShot:
    """Photograph a cloud with optics that resolve its cores, and with little noise."""
    width = _width_in_pixels(cloud, random)
    lab = Lab(
        peak=(1.0, 2.0),
        lumps=(0.0, 0.03),
        blur=(0.0, 0.2 * width),
        fringes=(0.0, 0.03),
        noise=(0.01, 0.06),
    )
    return photographed(cloud, width, 1.0, lab, random)


def poor_shot(cloud: FlatCloud, random: Generator) -> CoreShot:
    """Photograph a cloud with blur, low contrast, speckle and faults, perhaps for a figure."""
    width, peak = _width_in_pixels(cloud, random), random.uniform(0.6, 2.2)
    radius, noise = width / cloud.width * cloud.trap.radius, peak * between(0.02, 0.11, random)
    lump = between(0.8, 0.3 * radius, random)
    lab = Lab(
        peak=(peak, peak),
        halo=(0.0, between(0.02, 0.5, random)),
        lumps=(0.0, 0.13),
        lump_size=(lump, lump),
        blur=(0.0, 0.5 * width),
        fringes=(0.0, 0.04),
        fringe_period=(4.0, 45.0),
        noise=(noise, noise),
    ).focused(random)
    lab = with_faults(lab, random) if random.random() < 0.4 else lab
    shot = photographed(cloud, width, min(random.uniform(0.55, 1.25), 1.0), lab, random)
    return shot._replace(image=mistreated(shot.image, random))


def speckled_shot(cloud: FlatCloud, random: Generator) -> CoreShot:
    """Photograph a cloud in the trap, where the probe's speckle is nearly as large as a core."""
    width = _width_in_pixels(cloud, random)
    lab = Lab(
        halo=(0.0, 0.2),
        lumps=(0.05, 0.17),
        lump_size=(0.7, max(0.4 * width, 1.0)),
        blur=(0.0, 0.4 * width),
    )
    shot = photographed(cloud, width, random.uniform(0.6, 1.0), lab, random)
    return shot._replace(image=mistreated(shot.image, random))


def photographed(
    cloud: FlatCloud, width: float, contrast: float, lab: Lab, random: Generator
) -> CoreShot:
    """`width` is that of a core in pixels. Thermal atoms and bent lines lower the `contrast`."""
    trap, scale, lab = cloud.trap, width / cloud.width, lab.focused(random)
    density = cloud.smooth + contrast * (cloud.density - cloud.smooth)
    steps = SPACING / trap.radius, SPACING / (trap.radius * trap.aspect)
    state = Released(density / cloud.smooth.max(), steps, trap.aspect, 0.0, ())
    scene = Scene.of(state, scale * trap.radius, lab, random)
    framing = _framing(scene, trap, random)
    cores = np.array([framing.pixel(*place) for place in scale * cloud.cores]).reshape(-1, 2)
    seen = math.hypot(width, FULL_WIDTH_PER_SIGMA * lab.blur[0])

    def distance(points: Floats) -> Floats:
        offsets = (points - (framing.x, framing.y)) @ (1, 1j) / scale
        offsets *= np.exp(-1j * math.radians(framing.angle))
        return trap.distance(offsets.real, offsets.imag)

    return CoreShot(camera.image(scene, framing), cores, seen, distance)


def mistreated(image: Plane, random: Generator) -> Plane:
    """Add dead pixels, or do what making a figure does: clip, bend the scale, and compress."""
    if random.random() < 0.1:
        image = np.where(random.random(image.shape) < between(1e-4, 3e-3, random), 0, image)
    if random.random() < 0.25:
        low = random.choice([0.0, image.min()])
        shares = (image - low) / (np.percentile(image, random.uniform(98, 100)) - low)
        levels = 255 * shares.clip(0, 1) ** between(0.75, 1.35, random)
        file = io.BytesIO()
        Image.fromarray(levels.astype(np.uint8)).save(
            file, "JPEG", quality=random.integers(60, 98).item()
        )
        image = np.asarray(Image.open(file), np.float32)
    return image


def _width_in_pixels(cloud: FlatCloud, random: Generator) -> float:
    least, most = (radius * cloud.width / cloud.trap.radius for radius in _RADII)
    least = max(least, _WIDTHS[0])
    # The lesser of two draws, because most cameras give a core only a few pixels.
    return min(between(least, min(most, _WIDTHS[1]), random) for _ in range(2))


def _framing(scene: Scene, trap: FlatTrap, random: Generator) -> Framing:
    angle = random.choice([0.0, 90.0, random.uniform(-180, 180)])
    corners = 1 + (1 - 2 / trap.squareness) * 0.4 * abs(math.sin(math.radians(2 * angle)))
    return scene.framing(angle, corners * random.uniform(1.05, 1.5))
