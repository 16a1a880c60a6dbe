"""The commands that look after GABORSCOPE_HOME: `models` and `backup`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Typer

app = Typer()


@app.callback(invoke_without_command=True)
def models(context: Context) -> None:
    """List the models, or choose the version in use."""
    if context.invoked_subcommand:
        return
    from gaborscope.model.overview import list_models
    from gaborscope.model.store import Store
    from gaborscope.settings import Settings

    for model in list_models(Store(Settings().home)):
        reference = f"{'*' if model.in_use else ' '} {model.name}:{model.version}"
        facts = f"recipe {model.recipe}, accuracy {model.accuracy:.1%}, {model.trained_on}"
        print(f"{reference:<18} {model.fault or facts}")


@app.command()
def use(reference: Annotated[str, Argument(metavar="NAME:VERSION")]) -> None:
    """Switch to a version, or roll back to one. A running service follows at once."""
    from gaborscope.model.store import Store
    from gaborscope.settings import Settings

    model = Store(Settings().home).use(reference)
    print(f"{model.name} now means {model.name}:{model.version}.")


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
