"""`gaborscope cluster`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option, echo

from gaborscope_cli.data_options import RECIPE_HELP, Data, Jobs, Scheduler
from gaborscope_cli.options import AsJson

if TYPE_CHECKING:
    from gaborscope.apparatus import Apparatus

OUT_HELP = "A folder for the report and the CSV. By default, a new one in GABORSCOPE_HOME/groups."
COUNT_HELP = "How many groups to make. By default the number is chosen from the images."


def cluster(
    apparatus: "Apparatus",
    data: Data,
    recipe: Annotated[str, Option(metavar="R", help=RECIPE_HELP)] = "solitons",
    out: Annotated[Path | None, Option(metavar="DIR", file_okay=False, help=OUT_HELP)] = None,
    count: Annotated[int | None, Option(min=1, max=100, help=COUNT_HELP)] = None,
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
    from gaborscope_training.summary import left_out_lines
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
