"""Rebuilds the bundled models and sample shots: `python -m gaborscope_training.bundled`."""

from dataclasses import replace

import numpy as np

from gaborscope.features.recipe import RECIPES
from gaborscope.model.artifact import write_artifact
from gaborscope.model.store import BUNDLED
from gaborscope.samples import SAMPLES
from gaborscope_training.datasets.samples import DataSet
from gaborscope_training.simulation.dips import KINDS
from gaborscope_training.simulation.lab import Lab
from gaborscope_training.simulation.labelled import PAPER_SIZES, class_sizes, simulate
from gaborscope_training.simulation.scene import Scene
from gaborscope_training.summary import as_text
from gaborscope_training.training import train
from gaborscope_training.workers import workers

SEED = 2027
# Wider than any one lab, so that few real shots are unfamiliar.
ANY_LAB = Lab(radius_x=(50.0, 76.0), lumps=(0.0, 0.07), noise=(0.005, 0.1), odd_share=0.15)
SIZES = {
    # The rare classes are made common, so that their thresholds are learnt as sharply.
    "solitons": {"longitudinal": 12_000, "partial": 6_000, "vortex": 3_000, "canted": 3_000},
    "paper": class_sizes(24_000, PAPER_SIZES),
}


def rebuild_model(name: str) -> None:
    shots = ((image, label) for image, label, _ in simulate(SIZES[name], SEED, ANY_LAB))
    data = DataSet.of("simulated shots, labelled by NIST's rule", shots, simulated=True)
    artifact, evaluation = train(data, RECIPES[name], SEED)
    # No user has these images, so their fingerprints would only make the wheel larger.
    artifact = replace(artifact, fingerprints=artifact.fingerprints[:0], signatures={})
    (BUNDLED / name / "1").mkdir(parents=True, exist_ok=True)
    write_artifact(artifact, BUNDLED / name / "1")
    print(f"{name}\n{as_text(evaluation)}\n")


def rebuild_samples() -> None:
    lab = Lab(lumps=(0.03, 0.04), noise=(0.03, 0.04), odd_share=0.0, masked_share=0.0)
    for kind in KINDS:
        image, _, _ = max(simulate({kind: 20}, SEED, lab), key=lambda shot: _plainness(shot[2]))
        np.save(SAMPLES / f"{kind}.npy", image.astype(np.float16))


def _plainness(scene: Scene) -> float:
    """A deep dip near the middle is the plainest to the eye."""
    return min(scene.dips[0].depth, 0.45) - abs(scene.dips[0].position) / 100


if __name__ == "__main__":
    rebuild_samples()
    with workers():
        for model in SIZES:
            rebuild_model(model)
