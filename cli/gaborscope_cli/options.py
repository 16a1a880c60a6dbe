"""Options that several commands take."""

from typing import Annotated

from typer import Option

_MODEL_HELP = "NAME or NAME:VERSION. By default the apparatus's, or solitons."

ModelName = Annotated[str | None, Option("--model", metavar="M", help=_MODEL_HELP)]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Seed = Annotated[int, Option(min=0, max=2**31 - 1, help="The same seed gives the same result.")]
