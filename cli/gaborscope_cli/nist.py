"""`gaborscope nist`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gaborscope_cli.data_options import RECIPE_HELP, Jobs, Mirror, Scheduler
from gaborscope_cli.options import Seed
from gaborscope_cli.train import train


def nist(
    folder: Annotated[Path, Argument(help="Where NIST's two zips are, or are to be saved.")],
    name: Annotated[str, Option(help="The model to add a version to.")] = "nist",
    recipe: Annotated[str | None, Option(metavar="R", help=RECIPE_HELP)] = None,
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
