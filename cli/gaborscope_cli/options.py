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
Frames = Annotated[
    str | None,
    Option(help="The frames' order in a stack or a series of files, such as light,atoms,dark."),
]
Stacked = Annotated[str | None, Option(help="rows or columns, if one picture holds the frames.")]
Region = Annotated[
    str | None, Option(help="Where to look: first column,first row,last column,last row.")
]
PixelUm = Annotated[str | None, Option(help="A pixel's size at the atoms, or its width,height.")]
