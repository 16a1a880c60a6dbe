"""The `gaborscope` command."""

import io
import os
import sys
from typing import Annotated

import typer

from gaborscope.errors import GaborscopeError
from gaborscope_cli import apparatus, data_sets, explain, home, predict, scan, serve, simulate
from gaborscope_cli.options import with_apparatus

app = typer.Typer(
    help="Classify solitons and other scientific images, and say exactly why.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"gaborscope {version('gaborscope')}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_print_version, help="Print the version.")


@app.callback()
def _options(version: Annotated[bool, _VERSION] = False) -> None:
    pass


app.command()(serve.serve)
app.command()(with_apparatus(predict.predict))
app.command()(with_apparatus(explain.explain))
app.command()(with_apparatus(scan.scan))
app.command()(with_apparatus(apparatus.apparatus))
app.command()(simulate.simulate)
app.command()(with_apparatus(data_sets.tabularize))
app.command()(with_apparatus(data_sets.train))
app.command()(with_apparatus(data_sets.evaluate))
app.command()(data_sets.nist)
app.command()(with_apparatus(data_sets.reproduce))
app.command()(with_apparatus(data_sets.cluster))
app.command()(home.backup)
app.add_typer(home.app, name="models")


def main() -> None:
    # Our matrices are so small that a second BLAS thread only slows them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # On Windows, redirected output would be in a code page that lacks most letters.
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app()
    except GaborscopeError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.strerror or error}: {error.filename or ''}".rstrip(": "))
