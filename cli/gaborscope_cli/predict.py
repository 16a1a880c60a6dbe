"""`gaborscope predict`."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from gaborscope_cli.options import AsJson, Jobs, ModelName, model_for

if TYPE_CHECKING:
    from gaborscope.apparatus import Apparatus


def predict(
    apparatus: "Apparatus",
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Shots, or folders of them.")],
    model: ModelName = None,
    as_json: AsJson = False,
    csv: Annotated[Path | None, Option(help="Also write a table, one row an excitation.")] = None,
    jobs: Jobs = None,
) -> None:
    """Classify shots. The exit code is 1 if a file could not be read."""
    from gaborscope.features.status import Status
    from gaborscope.model.wording import summary_of
    from gaborscope_cli.predictions import predictions_of, sources_of, table_at

    chosen, apparatus = model_for(model, apparatus)
    any_unreadable = False
    with table_at(csv, chosen) if csv else nullcontext() as add_to_table:
        for answer in predictions_of(chosen, sources_of(files, apparatus), jobs):
            if as_json:
                print(answer.model_dump_json())
            else:
                print(f"{answer.shot}: {summary_of(answer)}", *answer.warnings, sep=" Warning: ")
            if add_to_table:
                add_to_table(answer)
            any_unreadable |= answer.status is Status.UNREADABLE
    raise Exit(any_unreadable)
