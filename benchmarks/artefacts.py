"""Counting under what is no excitation, and how answers hold when a cloud is photographed again.

All shots are simulated. `--validation` takes the lab and the seed that settings were chosen on.
"""

import sys
from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed

from gaborscope import load_model
from gaborscope_training.simulation.dips import KINDS
from gaborscope_training.simulation.lab import Lab
from gaborscope_training.simulation.scene import Scene
from gaborscope_training.simulation.variety import Example

UNSEEN = Lab(radius_x=(56, 72), aspect=(0.72, 0.92), peak=(1.4, 2.4), noise=(0.02, 0.07))
FAULTS = {
    "curved fringes": {"fringes": (0.03, 0.1), "fringe_curvature": (0.002, 0.02)},
    "dust rings": {"dust": (0.1, 0.5)},
    "column noise": {"column_noise": (0.01, 0.06)},
    "stale rows": {"stale_rows": (1, 6)},
}
SHOTS = 1000


def photographed(scene: Scene, turned: bool) -> Example:
    angle = scene.random.uniform(-90, 90)
    return Example.of(scene, scene.framing(angle)) if turned else Example.cropped(scene)


def shot(lab: Lab, count: int, seed: list[int]) -> Example:
    """Half are crops, and half are turned by an angle that is not given."""
    return photographed(Scene.draw(["longitudinal"] * count, seed, lab), seed[-1] % 2 == 1)


def counted_right(lab: Lab, count: int, seed: list[int]) -> float:
    model = load_model()
    answers = (model.predict(shot(lab, count, [*seed, index]).image) for index in range(SHOTS))
    return float(np.mean([answer.count == count for answer in answers]))


def twice(name: str, lab: Lab, seed: list[int]) -> str:
    """Each picture has its own noise, 3% lumps and angle. A shot with no class has changed."""
    model, random, pairs = load_model(name), np.random.default_rng(seed), []
    for index in range(2 * SHOTS):
        kind = random.choice([*KINDS], p=[*KINDS.values()])
        scene = Scene.draw([kind], [*seed, index], replace(lab, lumps=(0.03, 0.03)).focused(random))
        # Within ±80°, so that top is the same side of the cloud in both.
        angles = random.uniform(-80, 80, 2).tolist()
        first, second = (model.predict(Example.of(scene, scene.framing(a)).image) for a in angles)
        pairs.append((first.probabilities.get(first.label, 0.0), first.label != second.label))
    sureness, changed = np.transpose(pairs)
    return (
        f"{name}: {np.mean(sureness >= 0.99):.1%} at 99%, of which "
        f"{changed[sureness >= 0.99].sum() / max((sureness >= 0.99).sum(), 1):.1%} change; "
        f"{np.mean(sureness >= 0.9):.1%} at 90%; {changed.mean():.1%} of all change"
    )


if __name__ == "__main__":
    lab, seed = (Lab(), 12) if "--validation" in sys.argv else (UNSEEN, 4712)
    parallel = Parallel(-1)
    for index, (name, fault) in enumerate(FAULTS.items()):
        faulty = replace(lab, **fault)
        empty, single = parallel(
            delayed(counted_right)(faulty, count, [seed, index, count]) for count in (0, 1)
        )
        print(f"{name}: {1 - empty:.1%} of empty clouds get one; {single:.1%} of singles are right")
    print(*parallel(delayed(twice)(name, lab, [seed]) for name in ("solitons", "paper")), sep="\n")
