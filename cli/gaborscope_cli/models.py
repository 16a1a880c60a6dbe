"""`gaborscope models`."""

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
