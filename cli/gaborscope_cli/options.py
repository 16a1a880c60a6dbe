"""Options that several commands take."""

from typing import Annotated

from typer import Option

ModelName = Annotated[str, Option("--model", metavar="M", help="NAME or NAME:VERSION.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Seed = Annotated[int, Option(min=0, max=2**31 - 1, help="The same seed gives the same result.")]
Angle = Annotated[
    float | None,
    Option(help="Degrees from +x towards +y of the axis across the stripe. Found if absent."),
]
Select = Annotated[str | None, Option(help="Which array of a container file.")]
SaturationCounts = Annotated[
    float | None, Option(help="The probe's saturation intensity in camera counts.")
]
