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

# Each lies outside the training ranges in several settings, and none was used to set anything.
UNSEEN = {
    "large and soft": Lab(
        radius_x=(76, 80), aspect=(0.68, 0.75), blur=(1.4, 1.8), lump_size=(10, 14), peak=(2.8, 3.2)
    ),
    "small with a halo": Lab(
        radius_x=(47, 50), halo=(0.1, 0.16), bend=(1.5, 2.0), fringe_period=(6, 8), sech_share=0.7
    ),
    "dim and fringed": Lab(
        peak=(0.9, 1.2), fringes=(0.06, 0.09), lump_size=(2, 3), noise=(0.02, 0.06)
    ),
}
SHOTS = 1500
SEED = 77


def scene(lab: Lab, count: int, index: int) -> Scene:
    random = np.random.default_rng([SEED, count, index])
    kinds = random.choice([*KINDS], count, p=[*KINDS.values()])
    return Scene.draw(kinds, (SEED, count, index, 1), lab)


def classes(lab: Lab) -> list[tuple[str, str, str]]:
    """Return SolDet's class and those of our two models, for masked crops as SolDet needs them."""
    solitons, paper, rows = load_model("solitons"), load_model("paper"), []
    for index in range(SHOTS):
        drawn = scene(replace(lab, masked_share=1), 1, index)
        image = drawn.crop()
        theirs = peer.classify_crop(image, drawn.x + drawn.dips[0].position)
        rows.append((theirs, solitons.predict(image).label, paper.predict(image).label))
    return rows


def counted_right(lab: Lab, count: int) -> float:
    model = load_model()
    answers = (model.predict(scene(lab, count, index).crop()) for index in range(SHOTS))
    return float(np.mean([answer.count == count for answer in answers]))


def agreement(name: str, rows: list[tuple[str, str, str]]) -> None:
    theirs, solitons, paper = np.array(rows).T
    vortex, three = theirs == "vortex", theirs != "canted"
    print(
        f"{name}: solitons {np.mean(solitons == theirs):.1%}, vortex recall "
        f"{np.mean(solitons[vortex] == 'vortex'):.1%} of {vortex.sum()}, "
        f"paper {np.mean((paper == theirs)[three]):.1%}"
    )


if __name__ == "__main__":
    parallel = Parallel(-1)
    results = parallel(delayed(classes)(lab) for lab in UNSEEN.values())
    for name, rows in zip(UNSEEN, results, strict=True):
        agreement(name, rows)
    agreement("all", [row for rows in results for row in rows])
    fringes = {"fringes": (0.3, 0.3), "fringe_period": (8, 40)}
    for name, count, changes in [
        *((f"{count} excitations", count, {}) for count in range(4)),
        ("none, with fringes of 0.3", 0, fringes),
        ("none, with curved fringes of 0.3", 0, fringes | {"fringe_curvature": (0.001, 0.015)}),
    ]:
        labs = (replace(lab, **changes) for lab in UNSEEN.values())
        right = parallel(delayed(counted_right)(lab, count) for lab in labs)
        print(f"{name}: counted right in {np.mean(right):.1%}, by lab", np.round(right, 3))
