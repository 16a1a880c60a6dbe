"""Simulate, fit and write every bundled model, from one seed."""

import numpy as np
from joblib import delayed

from gaborscope.features.solitons.dip_features import DIP_FEATURES
from gaborscope.model.artifact import write_artifact
from gaborscope.model.store import BUNDLED
from gaborscope.samples import SAMPLES
from gaborscope_training.bundled.cores import rebuild_cores
from gaborscope_training.bundled.lessons import Lesson, drawn_lessons, released_lessons
from gaborscope_training.bundled.models import TASKS, artifact_from, candidates_of
from gaborscope_training.detector import fit_detector, write_ballast
from gaborscope_training.simulation import variety
from gaborscope_training.simulation.dips import KINDS
from gaborscope_training.simulation.lab import Lab
from gaborscope_training.simulation.labelled import simulate
from gaborscope_training.simulation.scene import Scene
from gaborscope_training.workers import results_of, tracked, workers

SEED = 2027
# A released version never changes, so a better model takes the next number.
VERSION = 1001
# A round has a trap's 40 Gross-Pitaevskii shots, and so many of each other kind.
ROUNDS, HELD_OUT = 500, 30
DRAWN = {
    variety.one_dip: 40,
    variety.formula_crop: 20,
    variety.formula_cloud: 30,
    variety.faulty_empty: 40,
    variety.box_trap: 3,
    variety.round_holes: 5,
}


def lessons_of_round(index: int) -> list[Lesson]:
    lessons = released_lessons([SEED, index])
    for kind, (draw, count) in enumerate(DRAWN.items(), 2):
        lessons += drawn_lessons(draw, count, [SEED, index, kind])
    return lessons


def rebuild_models(rounds: list[list[Lesson]]) -> None:
    held_out = [lesson for lessons in rounds[:HELD_OUT] for lesson in lessons]
    fitted = [lesson for lessons in rounds[HELD_OUT:] for lesson in lessons]
    rows, is_real = candidates_of(fitted)
    detector = fit_detector(DIP_FEATURES, rows, is_real, SEED)
    write_ballast("solitons", DIP_FEATURES, rows, is_real, SEED)
    for name in tracked(TASKS, "Fitting the classes", len(TASKS)):
        artifact = artifact_from(name, detector, fitted, held_out, SEED)
        (BUNDLED / name / str(VERSION)).mkdir(parents=True, exist_ok=True)
        write_artifact(artifact, BUNDLED / name / str(VERSION))
        print(f"{name}:{VERSION} {artifact.card.scores.model_dump_json()}")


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
        each = results_of(map(delayed(lessons_of_round), range(ROUNDS)))
        rebuild_models(list(tracked(each, "Simulating", ROUNDS)))
        rebuild_cores(SEED, VERSION)
