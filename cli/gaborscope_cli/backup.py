"""`gaborscope backup`."""

from pathlib import Path
from typing import Annotated

from typer import Argument


def backup(folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")]) -> None:
    """Copy the log, the models and all else in GABORSCOPE_HOME. The service may keep running."""
    from gaborscope.settings import Settings
    from gaborscope_service.backup import back_up

    home = Settings().home
    saved = back_up(home, folder)
    print(
        f"Backed up {home} to {folder}: {saved.shots:,} shots, {saved.labels:,} labels "
        f"and {saved.other_files:,} other files."
    )
