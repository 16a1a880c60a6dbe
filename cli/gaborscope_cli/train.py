"""`gaborscope train`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option

from gaborscope_cli.data_options import DATA_HELP, RECIPE_HELP, Jobs, Scheduler
from gaborscope_cli.options import Seed

if TYPE_CHECKING:
    from gaborscope.apparatus import Apparatus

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
