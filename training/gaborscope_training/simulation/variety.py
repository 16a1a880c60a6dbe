"""Shots from any lab: every kind of cloud, dip and fault that the bundled models must know."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator

from gaborscope.arrays import Plane
from gaborscope.features.geometry import COLUMNS, ROWS
from gaborscope_training.simulation import camera
from gaborscope_training.simulation.camera import Framing
from gaborscope_training.simulation.dips import KINDS, Dip, draw_dip
from gaborscope_training.simulation.lab import Lab
from gaborscope_training.simulation.outline import Gap, Hole, Outline, any_sound
from gaborscope_training.simulation.released import SIGMA, Released, Truth, spaced_positions
from gaborscope_training.simulation.scene import Scene
from gaborscope_training.simulation.trap import between

# Wider than any one lab's crops, so that few real shots are unfamiliar.
ANY_CROP = Lab(
    radius_x=(46.0, 78.0),
    aspect=(0.65, 1.1),
    peak=(1.0, 2.9),
    halo=(0.0, 0.13),
    lumps=(0.0, 0.07),
    lump_size=(2.0, 14.0),
    blur=(0.0, 1.6),
    noise=(0.005, 0.11),
    bend=(-2.0, 2.0),
    sech_share=0.4,
    odd_share=0.15,
)
# Each is in this share of the shots.
FAULTS = [
    (0.25, {"fringes": (0.03, 0.14), "fringe_curvature": (0.0, 0.03), "more_fringes": 1}),
    (0.10, {"fringes": (0.1, 0.35), "fringe_curvature": (0.0, 0.001), "more_fringes": 0}),
    (0.05, {"fringes": (0.1, 0.35), "fringe_curvature": (0.0, 0.02), "more_fringes": 0}),
    (0.2, {"dust": (0.05, 0.6)}),
    (0.12, {"column_noise": (0.01, 0.12)}),
    (0.06, {"stale_rows": (1, 8)}),
    (0.15, {"grain": (0.4, 1.5)}),
    (0.04, {"second_cloud": (0.1, 0.7)}),
]
# How often an empty cloud has each of those.
_PHANTOM_SHARES = 0.22, 0.04, 0.06, 0.38, 0.16, 0.09, 0.03, 0.02
# In pixels. Nothing narrower is resolved, and nothing smaller is measured.
_NARROWEST_DIP, _SMALLEST_RADIUS = 1.1, 13.0
# Drawn from this range and cut off at 1, so poor optics wash a dip out in two shots of five.
_CONTRAST = 0.55, 1.7


@dataclass(frozen=True)
class Example:
    """A picture, with its `truths` in its own pixels."""

    image: Plane
    truths: list[Truth]
    scene: Scene
    framing: Framing

    @classmethod
    def of(cls, scene: Scene, framing: Framing) -> Self:
        return cls.showing(camera.image(scene, framing), scene, framing)

    @classmethod
    def cropped(cls, scene: Scene) -> Self:
        return cls.showing(scene.crop(), scene, Framing((ROWS, COLUMNS), scene.x, scene.y))

    @classmethod
    def showing(cls, image: Plane, scene: Scene, framing: Framing) -> Self:
        truths = [
            Truth(one.label, one.variant, *framing.pixel(one.x, one.y), one.width)
            for one in scene.truths
        ]
        return cls(image, truths, scene, framing)

    def noiseless(self) -> Self:
        """Return the same cloud with no noise and no faults, and with its stripes upright."""
        scene = self.scene.noiseless()
        return self.of(scene, scene.framing() if self.framing.angle else self.framing)


def any_angle(random: Generator) -> float:
    """About half of all labs align their camera with the trap."""
    return float(random.choice([0, 90, random.uniform(-90, 90)], p=[0.4, 0.1, 0.5]))


def with_faults(lab: Lab, random: Generator) -> Lab:
    for share, fault in FAULTS:
        lab = replace(lab, **fault) if random.random() < share else lab  # type: ignore[arg-type]
    return lab


def formula_crop(random: Generator) -> Example:
    """Return a crop like NIST's, in which neighbours may be close and unequal."""
    count = random.choice(5, p=[0.3, 0.35, 0.17, 0.13, 0.05])
    scene = Scene.draw(
        [], int(random.integers(2**62)), with_faults(ANY_CROP.focused(random), random)
    )
    reach = 0.72 * scene.radius_x
    places = spaced_positions(count, reach, random.uniform(14, 22), random)
    dips = tuple(_any_dip(place, scene.lab, random) for place in places)
    return Example.cropped(replace(scene, dips=dips))


def faulty_empty(random: Generator) -> Example:
    """Return a cloud like NIST's with nothing in it, under a fault that could pass for a dip."""
    _, fault = FAULTS[random.choice(len(FAULTS), p=_PHANTOM_SHARES)]
    lab = replace(ANY_CROP, **fault)  # type: ignore[arg-type]
    lab = replace(lab, lumps=(0.0, 0.16), lump_size=(0.8, 2.5)) if random.random() < 0.15 else lab
    scene = Scene.draw([], int(random.integers(2**62)), lab)
    scene = _irregular(scene, barrier=True) if random.random() < 0.3 else scene
    return _cropped_or_turned(scene)


def round_holes(random: Generator) -> Example:
    """Return a cloud like NIST's with a few round holes, which are no stripes."""
    scene = Scene.draw([], int(random.integers(2**62)), ANY_CROP)
    size, holes = between(2.0, 10.0, random), []
    for _ in range(random.choice([1, 1, 2, 4])):
        x, y = random.uniform(-0.55, 0.55, 2).tolist()
        widths = size / scene.radius_x, size / scene.radius_y
        holes.append(Hole(x, y, *widths, min(random.uniform(0.3, 1.3), 1.0)))
    return _cropped_or_turned(replace(scene, outline=Outline(holes=tuple(holes))))


def one_dip(random: Generator) -> Example:
    """Return a cloud like NIST's with one dip, as a crop or turned. Rare classes are common."""
    lab = ANY_CROP.focused(random)
    kind = random.choice([*KINDS], p=[0.42, 0.24, 0.17, 0.17])
    lab = with_faults(lab, random) if random.random() < 0.2 else lab
    return _cropped_or_turned(Scene.draw([kind], int(random.integers(2**62)), lab))


def formula_cloud(random: Generator) -> Example:
    """Return a cloud of any size and shape, with up to a dozen dips of about one width."""
    radius_y = between(_SMALLEST_RADIUS, 75, random)
    radius_x = min(max(radius_y * between(0.6, 10, random), 25), 230)
    widest = min(0.09 * radius_x, 0.19 * radius_y)
    width = between(max(_NARROWEST_DIP, 0.035 * radius_y), max(widest, 0.04 * radius_y), random)
    apart, reach = width * random.uniform(3.4, 6), 0.72 * radius_x
    count = random.choice(
        [0, 1, 2, 3, int(random.integers(4, 13))], p=[0.35, 0.22, 0.12, 0.08, 0.23]
    )
    count = min(count, 1 + int(1.6 * reach / apart))
    lab, depth = _any_optics(radius_x, radius_y, width, random), between(0.6, 1.8, random)
    scene = _irregular(Scene(lab, radius_x, radius_y, 0, 0, (), random), barrier=True)
    # Stripes often come as a train in one part of the cloud.
    spread = min(reach, count * apart * between(0.55, 4, random))
    places = spaced_positions(count, spread, apart, random)
    places += random.uniform(-1, 1) * (reach - spread)
    if gap := scene.outline.gap:
        places = places[np.abs(places / radius_x - gap.position) > 2 * gap.width + width / radius_x]
    dips = (_resized(_any_dip(at, lab, random), width, depth, radius_y) for at in places)
    scene = replace(scene, dips=tuple(dips))
    return Example.of(scene, scene.framing(any_angle(random), random.uniform(1.1, 1.6)))


def box_trap(random: Generator) -> Example:
    """Return an empty cloud with a flat top and walls."""
    radius_y = between(20, 70, random)
    radius_x = radius_y * between(0.8, 2.5, random)
    outline = Outline(power=between(0.15, 1, random), squareness=between(2, 14, random))
    lab = _any_optics(radius_x, radius_y, 0.07 * radius_y, random)
    scene = Scene(lab, radius_x, radius_y, 0, 0, (), random, outline)
    return Example.of(scene, scene.framing(any_angle(random), 1.7))


def released_cloud(released: Released, random: Generator) -> Example:
    """Photograph a released condensate at any size at which its dips are resolved."""
    least = max(_SMALLEST_RADIUS / released.aspect, 25, 2 * _NARROWEST_DIP / released.dip_width)
    radius_x = max(between(28, 72, random) / math.sqrt(released.aspect), least)
    scene = released_scene(released, radius_x, random)
    scene = _irregular(scene, barrier=False) if random.random() < 0.3 else scene
    return Example.of(scene, scene.framing(any_angle(random), random.uniform(1.15, 1.6)))


def released_scene(released: Released, radius_x: float, random: Generator) -> Scene:
    """Put a released condensate of this radius in pixels behind any optics."""
    sizes = radius_x, radius_x * released.aspect, SIGMA * radius_x * released.dip_width
    scene = Scene.of(released, radius_x, _any_optics(*sizes, random), random)
    return replace(scene, contrast=min(random.uniform(*_CONTRAST), 1.0))


def _cropped_or_turned(scene: Scene) -> Example:
    if scene.random.random() < 0.5:
        return Example.cropped(scene)
    return Example.of(scene, scene.framing(any_angle(scene.random), 1.3))


def _any_optics(radius_x: float, radius_y: float, width: float, random: Generator) -> Lab:
    """`width` is that of the dips, which the optics must resolve and lumps do not imitate."""
    peak, size = random.uniform(0.8, 2.4), math.sqrt(radius_x * radius_y)
    noise = peak * between(0.004, 0.14, random)
    broad = random.random() < 0.25
    lab = Lab(
        peak=(peak, peak),
        halo=(0.0, between(0.02, 0.3, random)),
        lumps=(0.0, 0.16 if broad else 0.065),
        lump_size=(0.25 * size, 0.6 * size) if broad else (1.5, 0.2 * size),
        blur=(0.0, min(0.5 * width, 2.0)),
        fringes=(0.0, 0.04),
        fringe_period=(5.0, 45.0),
        noise=(noise, noise),
        bend=(-0.5 * width, 0.5 * width),
        sech_share=0.6,
    )
    has_faults = random.random() < 0.6
    return with_faults(lab.focused(random), random) if has_faults else lab.focused(random)


def _irregular(scene: Scene, barrier: bool) -> Scene:
    random, aspect = scene.random, scene.radius_y / scene.radius_x
    outline = Outline.draw(aspect, random) if random.random() < 0.7 else Outline()
    if barrier and random.random() < 0.4:
        outline = replace(outline, sound=any_sound(random))
    if barrier and aspect < 0.6 and random.random() < 0.25:
        outline = replace(outline, gap=Gap.draw(aspect, random))
    return replace(scene, outline=outline)


def _any_dip(position: float, lab: Lab, random: Generator) -> Dip:
    kind = random.choice([*KINDS], p=[0.58, 0.26, 0.08, 0.08])
    return draw_dip(kind, position, lab, random)


def _resized(dip: Dip, width: float, depth: float, radius_y: float) -> Dip:
    """Take a dip from NIST's scale to another. Outside NIST's optics its shoulders may be low."""
    return replace(
        dip,
        width=dip.width * width / 4,
        depth=min(max(dip.depth * depth, 0.16), 1.0),
        shoulder=dip.shoulder * (1 if depth < 1 or not dip.sech else 2 - depth),
        tilt=dip.tilt * width / 4 * 56 / radius_y,
    )
