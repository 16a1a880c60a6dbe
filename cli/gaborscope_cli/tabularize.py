"""`gaborscope tabularize`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

from gaborscope_cli.data_options import RECIPE_HELP, Data, Jobs, Scheduler

if TYPE_CHECKING:
    from gaborscope.apparatus import Apparatus


def tabularize(
    apparatus: "Apparatus",
    data: Data,
    out: Annotated[Path, Option(metavar="TABLE.csv", dir_okay=False, help="The table to write.")],
    recipe: Annotated[str, Option(metavar="R", help=RECIPE_HELP)] = "solitons",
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
    with workers(jobs, scheduler):
        statuses = export_features(images, chosen, out)
    kind = "simulated images" if images.simulated else "images"
    print(f"Wrote the features of {len(images.samples):,} {kind} to {out}: {counted(statuses)}.")
