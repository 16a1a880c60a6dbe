"""`gaborscope apparatus`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

from gaborscope_cli.options import ModelName, model_for

if TYPE_CHECKING:
    from gaborscope.apparatus import Apparatus

_SAVE_HELP = "Also write it to GABORSCOPE_HOME/apparatus/NAME.toml, unless that exists."


def apparatus(
    given: "Apparatus",
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Shots, or folders of them.")],
    save: Annotated[str | None, Option(metavar="NAME", help=_SAVE_HELP)] = None,
    model: ModelName = None,
) -> None:
    """Propose an apparatus file, with the angle and the region found over these shots."""
    from gaborscope.apparatus_files import ApparatusFolder
    from gaborscope.settings import Settings
    from gaborscope_cli.predictions import predictions_of, sources_of
    from gaborscope_cli.proposal import proposed_file

    chosen, given = model_for(model, given)
    # An option is kept. What a file or a model has to say of these two is found anew.
    given = given.model_copy(update=dict.fromkeys(given.from_file & {"angle", "region"}))
    answers = [*predictions_of(chosen, sources_of(files, given))]
    for answer in answers:
        if not answer.cloud.radius_x:
            echo(f"Left out {answer.shot}: {answer.status}. {answer.message}", err=True)
    text = proposed_file(answers, given.model_copy(update={"model": model or given.model}))
    print(text, end="")
    if save:
        echo(f"Saved as {ApparatusFolder(Settings().home).add(save, text)}.", err=True)
