"""`gaborscope train`."""

from typing import Annotated

from typer import Option, echo

from gaborscope_cli.data_options import RECIPE_HELP, Data, Jobs, Scheduler
from gaborscope_cli.options import Angle, Seed


def train(
    data: Data,
    name: Annotated[str, Option(help="The model to add a version to.")],
    recipe: Annotated[str, Option(metavar="R", help=RECIPE_HELP)] = "solitons",
    seed: Seed = 0,
    angle: Angle = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Train a new version of a model, and say how far it can be trusted."""
    from gaborscope.features.recipe import load_recipe
    from gaborscope.model.store import Store, check_name
    from gaborscope.settings import Settings
    from gaborscope_training import summary, training
    from gaborscope_training.datasets.opening import open_data
    from gaborscope_training.workers import workers

    check_name(name)
    with workers(jobs, scheduler):
        artifact, evaluation = training.train(open_data(data, angle), load_recipe(recipe), seed)
    for line in summary.left_out_lines(evaluation.left_out):
        echo(line, err=True)
    model = Store(Settings().home).add(name, artifact)
    print(f"{summary.as_text(evaluation)}\n\nSaved as {model.name}:{model.version}.")
