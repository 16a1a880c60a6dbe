"""`gaborscope train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option, echo

from gaborscope.errors import DamagedArtifactError
from gaborscope_cli.data_options import DATA_HELP, RECIPE_HELP, Jobs, Scheduler
from gaborscope_cli.options import Seed

if TYPE_CHECKING:
    from gaborscope.apparatus import Apparatus
    from gaborscope.model.model import Model
    from gaborscope.model.store import Store

_REPORT = "report.html"
_RECIPE_HELP = f"{RECIPE_HELP} By default that of the version in use, or solitons."
_BASE_HELP = "Take this model's recipe, detector and corrections. By default, NAME."


def train(
    apparatus: "Apparatus",
    name: Annotated[str, Option(help="The model to add a version to.")],
    data: Annotated[Path | None, Argument(metavar="[DATA]", help=DATA_HELP)] = None,
    recipe: Annotated[str | None, Option(metavar="R", help=_RECIPE_HELP)] = None,
    corrections: Annotated[
        bool, Option("--corrections", help="Add the shot log's corrected shots.")
    ] = False,
    simulated: Annotated[int, Option(metavar="N", min=0, help="Add N simulated shots.")] = 0,
    base: Annotated[str | None, Option(metavar="M", help=_BASE_HELP)] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Train a new version of a model, and say how far it can be trusted."""
    if not (data or corrections or simulated):
        raise BadParameter("Give DATA, --corrections or --simulated N, or several of them.")
    from gaborscope.features.recipe import load_recipe
    from gaborscope.model.store import Store, check_name
    from gaborscope.settings import Settings
    from gaborscope_cli.logged import logged_samples
    from gaborscope_service.log.labelled import logged_versions
    from gaborscope_training import retraining, summary, training
    from gaborscope_training.comparison import compare, comparison_lines
    from gaborscope_training.datasets.opening import open_for
    from gaborscope_training.datasets.samples import DataSet
    from gaborscope_training.report import render_report
    from gaborscope_training.workers import workers

    check_name(name)
    store = Store(Settings().home)
    old = store.get(base) if base else _in_use(store, name)
    chosen = load_recipe(recipe) if recipe else retraining.next_recipe(old)
    sources = [open_for(chosen, data, apparatus)] if data else []
    chosen = chosen if recipe else retraining.next_recipe(old, *sources)
    if corrections:
        answered_by = old.name if old else name
        sources.append(retraining.corrected_shots(answered_by, logged_samples(answered_by)))
    with workers(jobs, scheduler):
        if simulated:
            sources.append(retraining.simulated_shots(simulated, seed, old))
        artifact, evaluation = training.train(
            DataSet.joined(sources), chosen, seed, base=old, logged=logged_samples
        )
        comparisons = compare(evaluation, old, logged_samples) if old else None
    artifact = retraining.remembering_labels(artifact, old)
    if old and not data:
        artifact.card.apparatus = old.card.apparatus
    report = render_report(name, artifact, evaluation, evaluation.mistakes())
    # A version that was deleted before the register was kept is known only to the log.
    store.register.note(name, logged_versions(Settings().home, name))
    new = store.add(name, artifact, {_REPORT: report})
    for line in summary.named_images(evaluation):
        echo(line, err=True)
    print(summary.as_text(evaluation), end="\n\n")
    if old and comparisons:
        print(*comparison_lines(comparisons, old, new), sep="\n", end="\n\n")
    _say_taught(new, old)
    _say_unlearned(new)
    _say_where(store, new)


def _in_use(store: "Store", name: str) -> "Model | None":
    try:
        return store.get(name) if store.versions(name) else None
    except DamagedArtifactError as error:
        # Training again is the cure for a damaged model, so that must not stop it.
        echo(f"Going on without the version in use. {error}", err=True)
        return None


def _say_taught(new: "Model", old: "Model | None") -> None:
    from gaborscope_training.learning import base_detector
    from gaborscope_training.training import are_equal

    if new.detector and (start := base_detector(new.recipe, old)):
        is_same = are_equal(new.detector.tables, start.tables)
        fate = "is unchanged: it did as well as it expects to" if is_same else "was taught"
        print(f"Trained on {new.card.trained_on}. The detector {fate}.\n")


def _say_unlearned(new: "Model") -> None:
    from gaborscope_training.table import SMALLEST_CLASS

    if new.card.unlearned:
        print(
            f"Too few images to learn {' or '.join(new.card.unlearned)}. You can still label shots "
            f"so, and a class comes back once a training has {SMALLEST_CLASS} of it.\n"
        )


def _say_where(store: "Store", new: "Model") -> None:
    reference, in_use = f"{new.name}:{new.version}", store.in_use(new.name)
    print(f"Report: {store.versions(new.name)[new.version] / _REPORT}")
    if in_use == new.version:
        print(f"Saved as {reference}, which is now in use.")
    else:
        print(f"Saved as {reference}. {new.name}:{in_use} stays in use until you run:")
        print(f"  gaborscope models use {reference}")
