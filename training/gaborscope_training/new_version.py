"""Training and storing a model's next version, for the command and for Python alike."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any, NamedTuple

from gaborscope.apparatus import Apparatus
from gaborscope.apparatus_files import ApparatusFolder
from gaborscope.errors import DamagedArtifactError, InvalidInputError
from gaborscope.features.cores.recipe import CORE
from gaborscope.features.recipe import RECIPES, Recipe, load_recipe
from gaborscope.model.artifact import Artifact
from gaborscope.model.batches import apparatus_of
from gaborscope.model.model import Model
from gaborscope.model.store import Store, check_name
from gaborscope.settings import Settings
from gaborscope_training import report, training
from gaborscope_training.comparison import compare, comparison_lines
from gaborscope_training.datasets.opening import open_for
from gaborscope_training.datasets.samples import DataSet, Sample, Spool
from gaborscope_training.fold_models import base_detector
from gaborscope_training.simulation.dips import KINDS
from gaborscope_training.simulation.labelled import class_sizes, simulate
from gaborscope_training.simulation.physics import flat_shots, photographs
from gaborscope_training.table import SMALLEST_CLASS
from gaborscope_training.workers import tracked, workers

_REPORT = "report.html"

_BY_PHASE = {"soliton", "vortex"}


class Log(NamedTuple):
    """What the service's log tells of a model, by its name. Only the commands can read it."""

    labelled: Callable[..., Sequence[Sample]]
    versions: Callable[[str], Sequence[int]]


_NO_LOG = Log(lambda *_: (), lambda _: ())


def train(
    data: str | PathLike[str] | None,
    name: str,
    *,
    recipe: str | PathLike[str] | None = None,
    simulated: int = 0,
    base: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    corrections: bool = False,
    log: Log = _NO_LOG,
    **keys: Any,
) -> Model:
    """Train the next version of `name`, store it with its report, print its scores and return it.

    The keywords are the options of `gaborscope train`, with `apparatus` and its keys.
    """
    check_name(name)
    if corrections and log is _NO_LOG:
        raise InvalidInputError("Only the command reads the log: gaborscope train --corrections.")
    needs_none = data is None and (corrections or simulated)
    if not (needs_none or isinstance(data, str | PathLike)):
        raise InvalidInputError(
            "`data` is the path of a data set. Save arrays first, as with "
            'np.savez("shots.npz", images=images, labels=labels).'
        )
    home = Settings().home
    store, apparatus = Store(home), apparatus_of(ApparatusFolder(home), **keys)
    old = store.get(base) if base else _in_use(store, name)
    chosen = load_recipe(fspath(recipe)) if recipe else next_recipe(old)
    sources = [] if data is None else [open_for(chosen, Path(data), apparatus)]
    chosen = chosen if recipe else next_recipe(old, *sources)
    if corrections:
        answered_by = old.name if old else name
        sources.append(_corrected_shots(answered_by, log.labelled(answered_by)))
    with workers(jobs, scheduler):
        if simulated:
            sources.append(_simulated_shots(simulated, seed, old))
        artifact, evaluation = training.train(
            DataSet.joined(sources), chosen, seed, base=old, logged=log.labelled
        )
        comparisons = compare(evaluation, old, log.labelled) if old else None
    artifact = _remembering_labels(artifact, old)
    if old and data is None:
        artifact.card.apparatus = old.card.apparatus
    document = report.render_report(name, artifact, evaluation, evaluation.mistakes())
    # A version that was deleted before the register was kept is known only to the log.
    store.register.note(name, log.versions(name))
    new = store.add(name, artifact, {_REPORT: document})
    for line in report.named_images(evaluation):
        print(line, file=sys.stderr)
    print(report.as_text(evaluation), end="\n\n")
    if old and comparisons:
        print(*comparison_lines(comparisons, old, new), sep="\n", end="\n\n")
    _say_taught(new, old)
    _say_unlearned(new)
    _say_where(store, new)
    return new


def _in_use(store: Store, name: str) -> Model | None:
    try:
        return store.get(name) if store.versions(name) else None
    except DamagedArtifactError as error:
        # Training again is the cure for a damaged model, so that must not stop it.
        print(f"Going on without the version in use. {error}", file=sys.stderr)
        return None


def _say_taught(new: Model, old: Model | None) -> None:
    if new.detector and (start := base_detector(new.recipe, old)):
        is_taught = training.differ(new.detector, start)
        fate = "was taught" if is_taught else "is unchanged: it did as well as it expects to"
        print(f"Trained on {new.card.trained_on}. The detector {fate}.\n")


def _say_unlearned(new: Model) -> None:
    if new.card.unlearned:
        print(
            f"Too few images to learn {' or '.join(new.card.unlearned)}. You can still label shots "
            f"so, and a class comes back once a training has {SMALLEST_CLASS} of it.\n"
        )


def _say_where(store: Store, new: Model) -> None:
    reference, in_use = f"{new.name}:{new.version}", store.in_use(new.name)
    print(f"Report: {store.versions(new.name)[new.version] / _REPORT}")
    if in_use == new.version:
        print(f"Saved as {reference}, which is now in use.")
    else:
        print(f"Saved as {reference}. {new.name}:{in_use} stays in use until you run:")
        print(f"  gaborscope models use {reference}")


def next_recipe(model: Model | None, data: DataSet | None = None) -> Recipe:
    """Return the model's recipe, or without one the recipe that suits the labels."""
    if model:
        return model.recipe.afresh()
    labels = {mark.label for sample in data.samples for mark in sample.marks} if data else set()
    if labels == {CORE}:
        return RECIPES["cores"]
    is_physics = data and data.simulated and labels and labels <= _BY_PHASE
    return RECIPES["physics" if is_physics else "solitons"]


def _remembering_labels(artifact: Artifact, model: Model | None) -> Artifact:
    """Let the labels of the version before still be given, so that a class can come back."""
    known = {*artifact.card.labels, *(model.card.labels if model else ())}
    unlearned = sorted(known - artifact.card.classes.keys())
    return replace(artifact, card=artifact.card.model_copy(update={"unlearned": unlearned}))


def _corrected_shots(model_name: str, samples: Sequence[Sample]) -> DataSet:
    if not samples:
        raise InvalidInputError(
            f"The shot log has no corrected shots of {model_name}. Correct some on the page, "
            "or name the model that answered them with --base."
        )
    return DataSet(f"{len(samples):,} corrected shots", samples)


def _simulated_shots(count: int, seed: int, model: Model | None) -> DataSet:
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
        sample = Sample(name, load, group=shot.state, apparatus=Apparatus(angle=shot.angle))
        samples.append(sample.marked(shot.marks, is_complete=True))
    return DataSet("simulated shots", samples, simulated=True)
