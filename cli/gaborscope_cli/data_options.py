"""Options of the commands that work on a whole data set."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

DATA_HELP = "An .npz, a folder of class folders, a CSV of files and labels, or NIST's data set."
RECIPE_HELP = "solitons, paper, gabor, physics, bank (for any images), or a TOML file."

Data = Annotated[Path, Argument(metavar="DATA", help=DATA_HELP)]
Jobs = Annotated[int | None, Option(min=1, help="Processes to use. By default, one a core.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Send the work to the Dask cluster at this address.")
]
Folds = Annotated[int, Option(min=2, max=100, help="Folds of each cross-validation.")]
Repeats = Annotated[int, Option(min=1, max=100, help="Cross-validations to average over.")]
Mirror = Annotated[
    str | None, Option(metavar="URL", help="Download NIST's two zips from this folder instead.")
]
