"""`gaborscope predict`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from gaborscope_cli.options import Angle, AsJson, ModelName, SaturationCounts, Select


def predict(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Shots, or folders of them.")],
    model: ModelName = "solitons",
    as_json: AsJson = False,
    csv: Annotated[Path | None, Option(help="Also write a table, one row an excitation.")] = None,
    angle: Angle = None,
    select: Select = None,
    saturation_counts: SaturationCounts = None,
) -> None:
    """Classify shots. The exit code is 1 if a file could not be read."""
    from gaborscope import load_model
    from gaborscope.features.status import Status
    from gaborscope_cli import predictions

    chosen = load_model(model)
    if csv:
        predictions.check_table(csv)
    answers = []
    for answer in predictions.of_files(chosen, files, select, angle, saturation_counts):
        print(answer.model_dump_json() if as_json else predictions.as_line(answer))
        answers.append(answer)
    if csv:
        predictions.write_table(csv, answers, chosen)
    raise Exit(any(answer.status is Status.UNREADABLE for answer in answers))
