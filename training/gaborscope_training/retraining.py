"""What a model's next version is trained from: data, corrected shots and simulated ones."""

from collections.abc import Iterable

from gaborscope.arrays import Array
from gaborscope.errors import InvalidInputError
from gaborscope.features.recipe import RECIPES, Recipe
from gaborscope.model.model import Model
from gaborscope_training.datasets.samples import DataSet, Sample, Spool
from gaborscope_training.progress import tracked
from gaborscope_training.simulation.dips import KINDS
from gaborscope_training.simulation.labelled import class_sizes, simulate


def next_recipe(model: Model | None) -> Recipe:
    return model.recipe.afresh() if model else RECIPES["solitons"]


def corrected_shots(model_name: str, shots: Iterable[tuple[str, Array, str]]) -> DataSet:
    """Take each shot's id, processed image and label. A processed cloud is already upright."""
    spool = Spool()
    samples = [
        Sample(f"shot {shot_id}", spool.keep(image), label, angle=0.0, corrected=True)
        for shot_id, image, label in shots
    ]
    if not samples:
        raise InvalidInputError(
            f"The shot log has no corrected shots of {model_name}. Correct some on the page, "
            "or name the model that answered them with --base."
        )
    return DataSet(f"{len(samples):,} corrected shots", samples)


def simulated_shots(count: int, seed: int, model: Model | None) -> DataSet:
    """Simulate the model's classes, or all four, in NIST's proportions."""
    shares = {kind: KINDS[kind] for kind in KINDS if model is None or kind in model.tables.names}
    if not shares:
        raise InvalidInputError(
            f"--simulated makes only {', '.join(KINDS)}, and the model has none of them."
        )
    shots = ((image, label) for image, label, _ in simulate(class_sizes(count, shares), seed))
    return DataSet.of("simulated shots", tracked(shots, "Simulating", count), simulated=True)
