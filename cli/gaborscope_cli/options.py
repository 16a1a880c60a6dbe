"""Options that several commands take."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from gaborscope.errors import InvalidInputError

if TYPE_CHECKING:
    from gaborscope.apparatus import Apparatus
    from gaborscope.model.model import Model

_MODEL_HELP = "NAME or NAME:VERSION. By default the apparatus's, or solitons."

ModelName = Annotated[str | None, Option("--model", metavar="M", help=_MODEL_HELP)]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Seed = Annotated[int, Option(min=0, max=2**31 - 1, help="The same seed gives the same result.")]
Jobs = Annotated[int | None, Option(min=1, help="Processes to use. By default, one a core.")]

_PANEL = "The apparatus. An option overrides its file"


def _option(kind: Any, text: str, metavar: str | None = None) -> Any:
    return Annotated[kind | None, Option(help=text, metavar=metavar, rich_help_panel=_PANEL)]


_OPTIONS = {
    "apparatus": _option(
        str, "Its name or TOML file, or none. By default, the one named default.", "NAME_OR_FILE"
    ),
    "angle": _option(
        float, "Degrees from +x towards +y of the axis across the stripe. Found if absent."
    ),
    "select": _option(str, "Which array of a container file."),
    "saturation_counts": _option(float, "The probe's saturation intensity in camera counts."),
    "frames": _option(
        str, "The frames' order in a stack or a series of files, such as light,atoms,dark."
    ),
    "stacked": _option(str, "rows or columns, if one picture holds the frames."),
    "region": _option(str, "Where to look: first column,first row,last column,last row."),
    "pixel_um": _option(str, "A pixel's size at the atoms, or its width,height."),
    "species": _option(str, "The atoms, such as Rb87, for their cross-section."),
    "cross_section_um2": _option(float, "The cross-section, in place of the species' own."),
}


def with_apparatus(command: Callable[..., None]) -> Callable[..., None]:
    """Turn the options into the `apparatus` that a command takes as its first argument."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        from gaborscope.apparatus import Apparatus

        choice, *values = (arguments.pop(name) for name in _OPTIONS)
        options = Apparatus.of(**dict(zip([*_OPTIONS][1:], values, strict=True)))
        command(apparatus_chosen(choice).under(options), **arguments)

    _, *own = inspect.signature(command).parameters.values()
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        for name, kind in _OPTIONS.items()
    ]
    # typer reads both.
    run.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in (*own, *added)}
    del run.__wrapped__
    return run


def apparatus_chosen(choice: str | None) -> "Apparatus":
    from gaborscope.apparatus_files import ApparatusFolder
    from gaborscope.settings import Settings

    return ApparatusFolder(Settings().home).chosen(choice)


def model_for(reference: str | None, apparatus: "Apparatus") -> tuple["Model", "Apparatus"]:
    """Return the model that is to answer, and the apparatus as it applies to that model."""
    from gaborscope.model.store import DEFAULT_MODEL, load_model

    model = load_model(reference or apparatus.model or DEFAULT_MODEL)
    return model, model.applied(apparatus)


def check_output(path: Path, option: str) -> None:
    """Refuse before the work is done, and write over no file but an earlier output."""
    from gaborscope.model.batches import is_our_output

    if path.is_dir() or not path.parent.is_dir() or (path.is_file() and not is_our_output(path)):
        raise InvalidInputError(
            f"Cannot write {path}. Give {option} a new name in an existing folder."
        )
