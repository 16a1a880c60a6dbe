"""`gaborscope predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from gaborscope_cli.apparatus_options import model_for
from gaborscope_cli.options import AsJson, ModelName

if TYPE_CHECKING:
    from gaborscope.apparatus import Apparatus


def predict(
    apparatus: "Apparatus",
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Shots, or folders of them.")],
    model: ModelName = None,
    as_json: AsJson = False,
    csv: Annotated[Path | None, Option(help="Also write a table, one row an excitation.")] = None,
) -> None:
    """Classify shots. The exit code is 1 if a file could not be read."""
    from gaborscope.features.status import Status
    from gaborscope_cli import predictions
    from gaborscope_cli.series import of_paths

    chosen, apparatus = model_for(model, apparatus)
    if csv:
        predictions.check_table(csv)
    answers = []
    for answer in of_paths(chosen, files, apparatus):
        print(answer.model_dump_json() if as_json else predictions.as_line(answer))
        answers.append(answer)
    if csv:
        predictions.write_table(csv, answers, chosen)
    raise Exit(any(answer.status is Status.UNREADABLE for answer in answers))
