"""`gaborscope explain`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from gaborscope_cli.options import Angle, ModelName, SaturationCounts, Select


def explain(
    file: Annotated[Path, Argument(help="One shot.")],
    model: ModelName = "solitons",
    angle: Angle = None,
    select: Select = None,
    saturation_counts: SaturationCounts = None,
) -> None:
    """Say why a shot gets its class."""
    from gaborscope import load_model, read_image

    explanation = load_model(model).explain(read_image(file, select), angle, saturation_counts)
    print(explanation.model_dump_json())
