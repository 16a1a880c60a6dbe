"""`gaborscope evaluate`."""

import json
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option, echo

from gaborscope_cli.apparatus_options import model_for
from gaborscope_cli.data_options import RECIPE_HELP, Data, Folds, Jobs, Repeats, Scheduler
from gaborscope_cli.options import AsJson, Seed

if TYPE_CHECKING:
    from gaborscope.apparatus import Apparatus

PART_HELP = "Of data that come split: test (the default), val, or train to cross-validate in it."


def evaluate(
    apparatus: "Apparatus",
    data: Data,
    recipe: Annotated[str | None, Option(metavar="R", help=RECIPE_HELP)] = None,
    model: Annotated[str | None, Option(metavar="M", help="Score this model as it is.")] = None,
    folds: Folds = 6,
    repeats: Repeats = 5,
    part: Annotated[str | None, Option(help=PART_HELP)] = None,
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
    from gaborscope_training import summary
    from gaborscope_training.datasets.opening import open_data, open_for
    from gaborscope_training.datasets.samples import part_named
    from gaborscope_training.evaluation import evaluate_model, evaluate_recipe
    from gaborscope_training.retraining import next_recipe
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
    for line in summary.named_images(evaluation):
        echo(line, err=True)
    print(json.dumps(summary.as_json(evaluation)) if as_json else summary.as_text(evaluation))
