"""`gaborscope scan`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gaborscope.errors import InvalidInputError
from gaborscope_cli.options import AsJson, Jobs, ModelName, check_output, model_for

if TYPE_CHECKING:
    from gaborscope.apparatus import Apparatus
    from gaborscope.conditions import Conditions
    from gaborscope.model.batches import Source
    from gaborscope.model.model import Model
    from gaborscope.runs.results import Point, Scan

_DATA_HELP = "Labscript files or folders of them, or a CSV with a column of files and of values."
_AGAINST_HELP = "By default, the one that is likeliest to have been scanned."
_WHERE_HELP = "Take only the shots with this value. It can be given several times."
# The result counts every unreadable file, and `predict` names them all.
_MOST_NAMED = 5


def scan(
    apparatus: "Apparatus",
    data: Annotated[list[Path], Argument(metavar="DATA...", help=_DATA_HELP)],
    against: Annotated[str, Option(metavar="VARIABLE", help=_AGAINST_HELP)] = "",
    as_json: AsJson = False,
    html: Annotated[Path | None, Option(metavar="OUT", help="Also write a report.")] = None,
    csv: Annotated[Path | None, Option(metavar="OUT", help="Also write each value's row.")] = None,
    unit: Annotated[str, Option(help="The variable's unit, such as s, for the labels.")] = "",
    run: Annotated[str, Option(metavar="NAME", help="Take only the shots of this run.")] = "",
    where: Annotated[list[str] | None, Option(metavar="VARIABLE=VALUE", help=_WHERE_HELP)] = None,
    model: ModelName = None,
    jobs: Jobs = None,
) -> None:
    """Show the shots against a variable, and fit the oscillation and the lifetime."""
    from gaborscope.images.files import printable
    from gaborscope.runs.report import scan_document
    from gaborscope.runs.wording import table_of
    from gaborscope.spreadsheet import write_csv

    chosen, apparatus = model_for(model, apparatus)
    wanted = _wanted(run, where or [])
    for path, option in (html, "--html"), (csv, "--csv"):
        if path:
            check_output(path, option)
    result = _scanned(chosen, _sources(data, apparatus), against, wanted, jobs)
    if csv:
        write_csv(csv, table_of(result))
    if html:
        name = result.runs[0] if len(result.runs) == 1 else printable(data[0].resolve().name)
        html.write_text(scan_document(result, name, unit), "utf-8")
    print(result.model_dump_json() if as_json else _as_text(result, unit))


def _wanted(run: str, where: list[str]) -> "Conditions":
    from gaborscope.conditions import Conditions, value_of

    pairs = [text.partition("=") for text in where]
    if not all(name and value for name, _, value in pairs):
        raise InvalidInputError("Write --where as VARIABLE=VALUE, such as --where power=0.5.")
    return Conditions(run, {name.strip(): value_of(value) for name, _, value in pairs})


def _sources(data: list[Path], apparatus: "Apparatus") -> list["Source"]:
    from gaborscope_cli.predictions import sources_listed, sources_of
    from gaborscope_training.datasets.label_file import SUFFIXES

    if missing := [path for path in data if not path.exists()]:
        raise InvalidInputError(f"There is no file or folder {missing[0]}.")
    # An image in text has no variables, so such a file can only be meant as a list of shots.
    lists = [path for path in data if path.suffix.lower() in SUFFIXES and path.is_file()]
    shots = [path for path in data if path not in lists]
    listed = [source for path in lists for source in sources_listed(path, apparatus)]
    return listed + sources_of(shots, apparatus)


def _scanned(
    model: "Model", sources: list["Source"], against: str, wanted: "Conditions", jobs: int | None
) -> "Scan":
    from gaborscope.features.status import Status
    from gaborscope.runs.outcomes import WHERE_FROM, Outcomes
    from gaborscope.runs.scanning import scan_of
    from gaborscope_cli.predictions import predictions_of
    from gaborscope_training.workers import console

    outcomes, unreadable = Outcomes(), 0
    for answer in predictions_of(model, sources, jobs):
        unreadable += answer.status is Status.UNREADABLE
        if answer.status is Status.UNREADABLE and unreadable <= _MOST_NAMED:
            console.print(f"{answer.shot}: {answer.message}")
        if wanted.run in ("", answer.run) and wanted.variables.items() <= answer.variables.items():
            outcomes.add(answer)
    if not outcomes.shots:
        raise InvalidInputError("No shot meets --run and --where. `predict --csv` lists them all.")
    if all(shot.status is Status.UNREADABLE for shot in outcomes.shots):
        raise InvalidInputError("No file could be read.")
    result = scan_of(outcomes, against)
    if not result.points:
        raise InvalidInputError(f"No variable changes from shot to shot. {WHERE_FROM}")
    return result


def _lone(point: "Point") -> str:
    """One position has no scatter to give an error."""
    return f"{point.position:.2f}       " if point.located else ""


def _as_text(result: "Scan", unit: str) -> str:
    from gaborscope.runs.wording import findings, length_unit, remarks

    header = result.against, "shots", "failed", "survival", "count", "atoms"
    rows = [(*header, f"position ({length_unit(result)})")] + [
        (
            f"{one.value:.6g}" if one.value else one.text,
            str(one.shots),
            str(one.failed),
            f"{one.survival:.2f} ± {one.survival_error:.2f}" if one.shots else "",
            f"{one.count:.2f}" if one.shots else "",
            f"{one.atoms:.3g}" if one.atoms else "",
            f"{one.position:.2f} ± {one.position_error:.2f}" if one.located > 1 else _lone(one),
        )
        for one in result.points
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ["  ".join(map(str.rjust, row, widths)) for row in rows]
    found = [f"{name}: {value}" for name, value in findings(result, unit).items()]
    return "\n".join([*table, "", *found, *remarks(result)])
