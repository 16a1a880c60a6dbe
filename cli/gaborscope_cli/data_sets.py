"""The commands that take a whole data set."""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option, echo

from gaborscope_cli.options import AsJson, Jobs, Seed, check_output, model_for

if TYPE_CHECKING:
    from gaborscope.apparatus import Apparatus

_DATA_HELP = "An .npz, a folder of class folders, a CSV of files and labels, or NIST's data set."
_RECIPE_HELP = "solitons, paper, gabor, physics, cores, bank (for any images), or a TOML file."
_TRAINED_HELP = f"{_RECIPE_HELP} By default that of the version in use, or solitons."
_BASE_HELP = "Take this model's recipe, detector and corrections. By default, NAME."
_PART_HELP = "Of data that come split: test (the default), val, or train to cross-validate in it."
_OUT_HELP = "A folder for the report and the CSV. By default, a new one in GABORSCOPE_HOME/groups."
_COUNT_HELP = "How many groups to make. By default the number is chosen from the images."
_NETWORKS_HELP = "Cross-validations of the networks; 0 skips them. 1 if torch is installed."

_RECIPE = Option(metavar="R", help=_RECIPE_HELP)
Data = Annotated[Path, Argument(metavar="DATA", help=_DATA_HELP)]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Send the work to the Dask cluster at this address.")
]
Folds = Annotated[int, Option(min=2, max=100, help="Folds of each cross-validation.")]
Repeats = Annotated[int, Option(min=1, max=100, help="Cross-validations to average over.")]
Mirror = Annotated[
    str | None, Option(metavar="URL", help="Download NIST's two zips from this folder instead.")
]


def train(
    apparatus: "Apparatus",
    name: Annotated[str, Option(help="The model to add a version to.")],
    data: Annotated[Path | None, Argument(metavar="[DATA]", help=_DATA_HELP)] = None,
    recipe: Annotated[str | None, Option(metavar="R", help=_TRAINED_HELP)] = None,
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
    from gaborscope.settings import Settings
    from gaborscope_cli.logged import logged_samples
    from gaborscope_service.log.labelled import logged_versions
    from gaborscope_training import new_version

    new_version.train(
        data,
        name,
        recipe=recipe,
        simulated=simulated,
        base=base,
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
        corrections=corrections,
        log=new_version.Log(logged_samples, partial(logged_versions, Settings().home)),
        apparatus=apparatus,
    )


def nist(
    folder: Annotated[Path, Argument(help="Where NIST's two zips are, or are to be saved.")],
    name: Annotated[str, Option(help="The model to add a version to.")] = "nist",
    recipe: Annotated[str | None, _RECIPE] = None,
    mirror: Mirror = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Download NIST's real soliton images (4.3 GB) unless they are there, and train on them."""
    from gaborscope.apparatus import NO_APPARATUS
    from gaborscope.features.recipe import load_recipe
    from gaborscope.model.store import check_name
    from gaborscope_training.datasets.downloading import download_nist

    # A slip in either should not show only after a long download.
    check_name(name)
    if recipe:
        load_recipe(recipe)
    download_nist(folder, mirror)
    train(NO_APPARATUS, name, folder, recipe, seed=seed, jobs=jobs, scheduler=scheduler)


def evaluate(
    apparatus: "Apparatus",
    data: Data,
    recipe: Annotated[str | None, _RECIPE] = None,
    model: Annotated[str | None, Option(metavar="M", help="Score this model as it is.")] = None,
    folds: Folds = 6,
    repeats: Repeats = 5,
    part: Annotated[str | None, Option(help=_PART_HELP)] = None,
    as_json: AsJson = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Score a recipe (by default solitons) or a model on images that it was not trained on."""
    if recipe and model:
        raise BadParameter("Give --recipe or --model, not both: a model has its own recipe.")
    from gaborscope.features.recipe import load_recipe
    from gaborscope_cli.logged import logged_samples
    from gaborscope_training import report
    from gaborscope_training.datasets.opening import open_data, open_for
    from gaborscope_training.datasets.samples import part_named
    from gaborscope_training.evaluation import evaluate_model, evaluate_recipe
    from gaborscope_training.new_version import next_recipe
    from gaborscope_training.table import labelled_table
    from gaborscope_training.workers import workers

    part = part_named(part) if part else None
    with workers(jobs, scheduler):
        if model:
            stored, apparatus = model_for(model, apparatus)
            images = open_data(data, apparatus)
            table = labelled_table(images, stored.recipe, stored.detector)
            evaluation = evaluate_model(table, stored, part, logged_samples)
        else:
            chosen = load_recipe(recipe) if recipe else None
            images = open_for(chosen, data, apparatus) if chosen else open_data(data, apparatus)
            table = labelled_table(images, chosen or next_recipe(None, images))
            evaluation = evaluate_recipe(table, folds, repeats, seed, part)
    for line in report.named_images(evaluation):
        echo(line, err=True)
    print(json.dumps(report.as_json(evaluation)) if as_json else report.as_text(evaluation))


def tabularize(
    apparatus: "Apparatus",
    data: Data,
    out: Annotated[Path, Option(metavar="TABLE.csv", dir_okay=False, help="The table to write.")],
    recipe: Annotated[str, _RECIPE] = "solitons",
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Write the features of every image to a table. Labels are optional."""
    if out.resolve() == data.resolve():
        raise BadParameter("The table would overwrite DATA. Give another --out.")
    from gaborscope.features.recipe import load_recipe
    from gaborscope_training.datasets.opening import open_for
    from gaborscope_training.exporting import export_features
    from gaborscope_training.table import counted
    from gaborscope_training.workers import workers

    chosen = load_recipe(recipe)
    images = open_for(chosen, data, apparatus)
    out.parent.mkdir(parents=True, exist_ok=True)
    check_output(out, "--out")
    with workers(jobs, scheduler):
        statuses = export_features(images, chosen, out)
    kind = "simulated images" if images.simulated else "images"
    print(f"Wrote the features of {len(images.samples):,} {kind} to {out}: {counted(statuses)}.")


def cluster(
    apparatus: "Apparatus",
    data: Data,
    recipe: Annotated[str, _RECIPE] = "solitons",
    out: Annotated[Path | None, Option(metavar="DIR", file_okay=False, help=_OUT_HELP)] = None,
    count: Annotated[int | None, Option(min=1, max=100, help=_COUNT_HELP)] = None,
    as_json: AsJson = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Group unlabelled images, and report what sets each group apart."""
    from gaborscope.features.recipe import load_recipe
    from gaborscope.settings import Settings
    from gaborscope_training.clustering.clusters import cluster_data, group_name
    from gaborscope_training.clustering.saving import LABELS, REPORT, save_clusters, unused_folder
    from gaborscope_training.datasets.opening import open_for
    from gaborscope_training.report import left_out_lines
    from gaborscope_training.workers import workers

    if out and (out / LABELS).exists():
        raise BadParameter(f"{out / LABELS} may hold your names for its groups. Give a new --out.")
    chosen = load_recipe(recipe)
    with workers(jobs, scheduler):
        clusters = cluster_data(open_for(chosen, data, apparatus), chosen, count)
    for line in left_out_lines(clusters.left_out):
        echo(line, err=True)
    folder = out or unused_folder(Settings().home / "groups", data.resolve().stem)
    save_clusters(clusters, folder)

    if as_json:
        assignments = clusters.assignments.tolist()
        print(json.dumps({"count": clusters.grouping.count, "assignments": assignments}))
    else:
        kind = "simulated images" if clusters.data.simulated else "images"
        for group, size in enumerate(clusters.sizes):
            print(f"{group_name(group)}: {size:,} {kind}")
    echo(f"Report: {folder / REPORT}\nLabels for train: {folder / LABELS}", err=as_json)


def reproduce(
    apparatus: "Apparatus",
    data: Data,
    out: Annotated[Path, Option(metavar="DIR", file_okay=False, help="The folder to write to.")],
    download: Annotated[
        bool, Option("--download", help="First download NIST's data set into the folder DATA.")
    ] = False,
    mirror: Mirror = None,
    folds: Folds = 6,
    repeats: Repeats = 5,
    network_repeats: Annotated[int | None, Option(min=0, max=100, help=_NETWORKS_HELP)] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Measure the paper's Table 1 on these images, and set it beside the published one."""
    from gaborscope_training.datasets.downloading import download_nist
    from gaborscope_training.datasets.opening import open_data
    from gaborscope_training.reproduction import running
    from gaborscope_training.workers import workers

    if network_repeats is None:
        network_repeats = int(running.has_torch())
        if not network_repeats:
            echo(f"Running the EBMs alone. {running.NEEDS_TORCH}", err=True)
    if download or mirror:
        download_nist(data, mirror)
    effort = running.Effort(folds, repeats, network_repeats, seed)
    with workers(jobs, scheduler):
        print(running.reproduce(open_data(data, apparatus), out, effort))
    echo(f"The tables, the figures and the names of the images left out are in {out}.", err=True)
