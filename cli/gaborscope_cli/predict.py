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
    raise Exit
