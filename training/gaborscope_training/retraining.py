"""What a model's next version is trained from: data, corrected shots and simulated ones."""

from collections.abc import Sequence
from dataclasses import replace

from gaborscope.errors import InvalidInputError
from gaborscope.features.cores.recipe import CORE
from gaborscope.features.recipe import RECIPES, Recipe
from gaborscope.model.artifact import Artifact
from gaborscope.model.model import Model
from gaborscope_training.datasets.samples import DataSet, Sample, Spool
from gaborscope_training.progress import tracked
from gaborscope_training.simulation.dips import KINDS
from gaborscope_training.simulation.labelled import class_sizes, simulate
from gaborscope_training.simulation.physics import flat_shots, photographs

_BY_PHASE = {"soliton", "vortex"}


def next_recipe(model: Model | None, data: DataSet | None = None) -> Recipe:
    """Return the model's recipe, or without one the recipe that suits the labels."""
    if model:
        return model.recipe.afresh()
    labels = {mark.label for sample in data.samples for mark in sample.marks} if data else set()
    if labels == {CORE}:
        return RECIPES["cores"]
    is_physics = data and data.simulated and labels and labels <= _BY_PHASE
    return RECIPES["physics" if is_physics else "solitons"]


def remembering_labels(artifact: Artifact, model: Model | None) -> Artifact:
    """Let the labels of the version before still be given, so that a class can come back."""
    known = {*artifact.card.labels, *(model.card.labels if model else ())}
    unlearned = sorted(known - artifact.card.classes.keys())
    return replace(artifact, card=artifact.card.model_copy(update={"unlearned": unlearned}))


def corrected_shots(model_name: str, samples: Sequence[Sample]) -> DataSet:
    if not samples:
        raise InvalidInputError(
            f"The shot log has no corrected shots of {model_name}. Correct some on the page, "
            "or name the model that answered them with --base."
        )
    return DataSet(f"{len(samples):,} corrected shots", samples)


def simulated_shots(count: int, seed: int, model: Model | None) -> DataSet:
    """Simulate the model's classes, or all four, in NIST's proportions, or else its physics."""
    if model and (CORE in model.tables.names or {*model.tables.names} >= _BY_PHASE):
        return _released_shots(count, seed, cores=CORE in model.tables.names)
    shares = {kind: KINDS[kind] for kind in KINDS if model is None or kind in model.tables.names}
    if not shares:
        raise InvalidInputError(
            f"--simulated makes only {', '.join(KINDS)}, and the model has none of them."
        )
    shots = (
        (image, label)
        for image, label, _ in simulate(class_sizes(count, shares), seed, noiseless=True)
    )
    return DataSet.of("simulated shots", tracked(shots, "Simulating", count), simulated=True)


def _released_shots(count: int, seed: int, cores: bool) -> DataSet:
    shots = photographs(count, seed, flat_shots) if cores else photographs(count, seed)
    spool, samples = Spool(), []
    for index, shot in enumerate(tracked(shots, "Simulating", count)):
        name, load = f"simulated shots[{index}]", spool.keep(shot.image)
        sample = Sample(name, load, group=shot.state, angle=shot.angle)
        samples.append(sample.marked(shot.marks, is_complete=True))
    return DataSet("simulated shots", samples, simulated=True)
