"""The bundled models on simulated shots from labs that their training never saw.

Classes are compared with those of the soldet package. A shot given no class counts as wrong.
"""

from dataclasses import replace

import numpy as np
import peer
from joblib import Parallel, delayed

from gaborscope import load_model
from gaborscope_training.simulation.dips import KINDS
from gaborscope_training.simulation.lab import Lab
from gaborscope_training.simulation.scene import Scene

# Each lies outside the training ranges in several settings.
UNSEEN = {
    "long and dense": Lab(
        radius_x=(76, 79),
        aspect=(0.62, 0.72),
        peak=(2.8, 3.0),
        lump_size=(10, 16),
        noise=(0.1, 0.11),
    ),
    "round and blurred": Lab(
        radius_x=(48, 50), aspect=(0.98, 1.08), blur=(1.4, 1.7), halo=(0.1, 0.14), sech_share=0.6
    ),
    "dim and bent": Lab(
        peak=(1.0, 1.2),
        fringes=(0.06, 0.08),
        lump_size=(2, 3),
        bend=(-2.2, -1.5),
        off_centre=(1, 2),
    ),
}
SHOTS = 1500
# Vortices are too rare to measure their recall on those alone, so more are aimed at.
MORE_VORTICES = 300
SEED = 79


def scene(lab: Lab, count: int, index: int) -> Scene:
    random = np.random.default_rng([SEED, count, index])
    kinds = random.choice([*KINDS], count, p=[*KINDS.values()])
    return Scene.draw(kinds if index < SHOTS else ["vortex"], (SEED, count, index, 1), lab)


def classes(lab: Lab) -> np.ndarray:
    """Return SolDet's class and those of our two models, for masked crops as SolDet needs them."""
    solitons, paper, rows = load_model("solitons"), load_model("paper"), []
    for index in range(SHOTS + MORE_VORTICES):
        drawn = scene(replace(lab, masked_share=1), 1, index)
        image = drawn.crop()
        theirs = peer.classify_crop(image, drawn.x + drawn.dips[0].position)
        rows.append((theirs, solitons.predict(image).label, paper.predict(image).label))
    return np.array(rows)


def counted_right(lab: Lab, count: int) -> float:
    model = load_model()
    answers = (model.predict(scene(lab, count, index).crop()) for index in range(SHOTS))
    return float(np.mean([answer.count == count for answer in answers]))


def agreement(name: str, labs: list[np.ndarray]) -> None:
    theirs, solitons, paper = np.vstack([rows[:SHOTS] for rows in labs]).T
    vortices = np.vstack([rows[rows[:, 0] == "vortex"] for rows in labs])
    three = theirs != "canted"
    print(
        f"{name}: solitons {np.mean(solitons == theirs):.1%}, vortex recall "
        f"{np.mean(vortices[:, 1] == 'vortex'):.1%} of {len(vortices)}, "
        f"paper {np.mean((paper == theirs)[three]):.1%}"
    )


if __name__ == "__main__":
    parallel = Parallel(-1)
    results = parallel(delayed(classes)(lab) for lab in UNSEEN.values())
    for name, rows in zip(UNSEEN, results, strict=True):
        agreement(name, [rows])
    agreement("all", results)
    fringes = {"fringes": (0.3, 0.3), "fringe_period": (8, 40)}
    for name, count, changes in [
        *((f"{count} excitations", count, {}) for count in range(4)),
        ("none, with fringes of 0.3", 0, fringes),
        ("none, with curved fringes of 0.3", 0, fringes | {"fringe_curvature": (0.001, 0.015)}),
    ]:
        labs = (replace(lab, **changes) for lab in UNSEEN.values())
        right = parallel(delayed(counted_right)(lab, count) for lab in labs)
        print(f"{name}: counted right in {np.mean(right):.1%}, by lab", np.round(right, 3))
