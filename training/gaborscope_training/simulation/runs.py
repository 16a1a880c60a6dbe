"""A simulated scan of the hold time, saved as labscript saves its shots."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import h5py
import numpy as np

from gaborscope.arrays import Array
from gaborscope_training.simulation.lab import NONE, Lab
from gaborscope_training.simulation.scene import DIPS_APART, Scene

# One apparatus keeps its cloud and its optics from shot to shot, but not its fringes.
STEADY_LAB = Lab(
    radius_x=(62.0, 66.0),
    aspect=(0.8, 0.8),
    peak=(1.6, 1.9),
    halo=(0.04, 0.04),
    blur=(0.8, 0.8),
    lumps=(0.0, 0.04),
    fringes=(0.03, 0.1),
    odd_share=0.0,
    variety=1.0,
)


@dataclass(frozen=True)
class HoldScan:
    """A soliton that swings about the centre until it decays. Times are in seconds.

    `amplitude` and its shot-to-shot `scatter` are in pixels. `failed` is the share of shots with
    no atoms or no light, and `strays` that with a further soliton somewhere.
    """

    frequency: float = 6.43
    lifetime: float = 0.9
    amplitude: float = 22.0
    scatter: float = 0.5
    longest: float = 1.2
    values: int = 30
    repeats: int = 10
    failed: float = 0.05
    strays: float = 0.03
    shape: tuple[int, int] = (160, 200)
    lab: Lab = STEADY_LAB

    def shots(self, seed: int = 0) -> Iterator[tuple[float, Array]]:
        """Yield each shot's hold time and its frames atoms, light and dark, in a shuffled order."""
        random = np.random.default_rng(seed)
        phase = random.uniform(0, math.tau)
        times = np.repeat(np.linspace(0, self.longest, self.values), self.repeats)
        for index, time in enumerate(random.permutation(times).tolist()):
            scene = self._scene(time, phase, random, (seed, index))
            fault = random.choice(("atoms", "light")) if random.random() < self.failed else ""
            if fault == "atoms":
                scene = replace(scene, lab=replace(scene.lab, peak=NONE))
            frames = scene.frames(self.shape, 0.0, centre=(self.shape[1] / 2, self.shape[0] / 2))
            if fault == "light":
                frames[:2] = random.permuted(frames[[2, 2]], axis=2)
            yield time, frames

    def save(self, folder: Path, seed: int = 0) -> list[Path]:
        """Write one file a shot, with `hold_time` among its globals."""
        folder.mkdir(parents=True, exist_ok=True)
        run, paths = f"simulated_{seed}", []
        for number, (time, frames) in enumerate(self.shots(seed)):
            paths.append(folder / f"{run}_{number:04}.h5")
            with h5py.File(paths[-1], "w") as file:
                file.attrs.update({"sequence_id": run, "run number": number})
                file.create_group("globals").attrs.update(hold_time=time, flight_time=0.015)
                for name, frame in zip(("atoms", "probe", "dark"), frames, strict=True):
                    file[f"images/side/absorption/{name}"] = frame
        return paths

    def _scene(
        self, time: float, phase: float, random: np.random.Generator, seed: tuple[int, int]
    ) -> Scene:
        scene = Scene.draw(["longitudinal"] * 2, seed, self.lab)
        swing = self.amplitude * math.cos(math.tau * self.frequency * time + phase)
        own = random.normal(swing, self.scatter)
        stray = random.uniform(-0.65, 0.65) * scene.radius_x
        places = [own] if random.random() < math.exp(-time / self.lifetime) else []
        if random.random() < self.strays and all(abs(stray - x) > DIPS_APART for x in places):
            places.append(stray)
        dips = (replace(dip, position=x) for dip, x in zip(scene.dips, places, strict=False))
        return replace(scene, dips=tuple(dips))
