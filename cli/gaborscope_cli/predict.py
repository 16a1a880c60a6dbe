"""`gaborscope predict`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from gaborscope_cli.options import (
    Angle,
    AsJson,
    Frames,
    ModelName,
    PixelUm,
    Region,
    SaturationCounts,
    Select,
    Stacked,
)


def predict(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Shots, or folders of them.")],
    model: ModelName = "solitons",
    as_json: AsJson = False,
    csv: Annotated[Path | None, Option(help="Also write a table, one row an excitation.")] = None,
    angle: Angle = None,
    select: Select = None,
    saturation_counts: SaturationCounts = None,
    frames: Frames = None,
    stacked: Stacked = None,
    region: Region = None,
    pixel_um: PixelUm = None,
) -> None:
    """Classify shots. The exit code is 1 if a file could not be read."""
    from gaborscope import load_model
    from gaborscope.apparatus import Apparatus
    from gaborscope.features.status import Status
    from gaborscope_cli import predictions
    from gaborscope_cli.series import of_paths

    apparatus = Apparatus.of(
        angle=angle,
        select=select,
        saturation_counts=saturation_counts,
        frames=frames,
        stacked=stacked,
        region=region,
        pixel_um=pixel_um,
    )
    chosen = load_model(model)
    if csv:
        predictions.check_table(csv)
    answers = []
    for answer in of_paths(chosen, files, apparatus):
        print(answer.model_dump_json() if as_json else predictions.as_line(answer))
        answers.append(answer)
    if csv:
        predictions.write_table(csv, answers, chosen)
    raise Exit(any(answer.status is Status.UNREADABLE for answer in answers))
