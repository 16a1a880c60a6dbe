"""The bundled models on simulated Gross-Pitaevskii shots from apparatuses that training never saw.

`--validation` takes the apparatuses and the seed that settings were chosen on.
"""

import sys
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from gaborscope import load_model
from gaborscope.images.shot import Shot
from gaborscope_training.bundled.lessons import matches
from gaborscope_training.simulation.condensate import Condensate
from gaborscope_training.simulation.lab import Lab
from gaborscope_training.simulation.released import release, room_for
from gaborscope_training.simulation.scene import Scene
from gaborscope_training.simulation.trap import Trap
from gaborscope_training.simulation.variety import Example


class Apparatus(NamedTuple):
    trap: Trap
    pixel_um: float
    dimensions: int = 2


UNSEEN = {
    "rubidium": Apparatus(Trap("Rb87", (8.5, 100, 140), 2e5, 16), 0.95),
    "tall sodium": Apparatus(Trap("Na23", (18, 160, 130), 5e5, 40), 3.6),
    "long rubidium": Apparatus(Trap("Rb87", (11, 210, 240), 3e5, 6), 0.75),
    "round potassium": Apparatus(Trap("K41", (20, 140, 180), 3e5, 15), 1.5),
    "three dimensions": Apparatus(Trap("Rb87", (14, 110, 130), 1.2e5, 17), 0.9, 3),
}
VALIDATION = {
    "NIST": Apparatus(Trap(), 0.93),
    "tall sodium": Apparatus(Trap("Na23", (20, 150, 150), 4e5, 40), 3.4),
    "long rubidium": Apparatus(Trap("Rb87", (12, 180, 180), 2e5, 8), 0.8),
    "round strontium": Apparatus(Trap("Sr84", (15, 100, 160), 3e5, 20), 1.2),
    "three dimensions": Apparatus(Trap("Rb87", (12, 100, 150), 1e5, 15), 0.8, 3),
}
CAMERA = Lab(
    peak=(1.2, 2.2), lumps=(0, 0.04), blur=(0.4, 1.3), fringes=(0, 0.04), noise=(0.01, 0.06)
)
# How many excitations the states hold, in turn. Each state is photographed several times.
COUNTS, STATES, PICTURES = (0, 1, 1, 1, 2, 1, 1, 1, 2, 3), 60, 3


def shots_of(apparatus: Apparatus, seed: list[int]) -> list[Example]:
    trap, random = apparatus.trap, np.random.default_rng(seed)
    condensate, shots = Condensate(trap, apparatus.dimensions), []
    radius = float(trap.released_radii[0] * trap.unit_um / apparatus.pixel_um)
    for index in range(STATES):
        count = min(COUNTS[index % len(COUNTS)], room_for(condensate))
        state = release(condensate, random.choice(["soliton", "vortex"], count), random)
        scene = Scene.of(state, radius, CAMERA, random)
        angles = 0.0, *random.uniform(-90, 90, PICTURES - 1).tolist()
        shots += [Example.of(scene, scene.framing(angle)) for angle in angles]
    return shots


def judged(shots: list[Example]) -> tuple[float, float, list[tuple[float, bool]]]:
    """Return the share counted right, that all right, and each candidate's confidence and truth."""
    solitons, physics = load_model("solitons"), load_model("physics")
    counted = [solitons.predict(shot.image).count == len(shot.truths) for shot in shots]
    right, weighed = [], []
    for shot in shots:
        reading = physics.read(Shot.of(shot.image, shot.framing.angle))
        found = physics.prediction(reading).excitations
        right.append([(e.label, e.variant) for e in found] == [truth[:2] for truth in shot.truths])
        real = matches(reading, shot.truths)
        weighed += [(p, index in real) for index, p in enumerate(reading.candidates.confidences)]
    return float(np.mean(counted)), float(np.mean(right)), weighed


def calibration_error(weighed: list[tuple[float, bool]]) -> float:
    confidence, is_real = np.transpose(weighed)
    bins = np.minimum(confidence * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, confidence - is_real)).sum() / len(bins))


def report(results: dict[str, tuple]) -> None:
    for name, (counted, right, _) in results.items():
        print(f"{name}: counted without `angle` {counted:.1%}; all right with it {right:.1%}")
    counted, right, weighed = zip(*results.values(), strict=True)
    print(f"all: {np.mean(counted):.1%}; {np.mean(right):.1%}")
    every = [pair for pairs in weighed for pair in pairs]
    taken = [pair for pair in every if pair[0] > 0.5]
    print(
        f"Calibration error of `confidence`: {calibration_error(every):.3f} on {len(every)} "
        f"candidates, and {calibration_error(taken):.3f} on the {len(taken)} taken"
    )


def measured(apparatus: Apparatus, seed: list[int]) -> tuple:
    return judged(shots_of(apparatus, seed))


if __name__ == "__main__":
    chosen, seed = (VALIDATION, 11) if "--validation" in sys.argv else (UNSEEN, 4711)
    tasks = (delayed(measured)(one, [seed, index]) for index, one in enumerate(chosen.values()))
    report(dict(zip(chosen, Parallel(-1)(tasks), strict=True)))
