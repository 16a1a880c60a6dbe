"""`gaborscope explain`."""

import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gaborscope.errors import InvalidInputError
from gaborscope_cli.options import Angle, AsJson, ModelName, SaturationCounts, Select

if TYPE_CHECKING:
    from gaborscope.plots.picture import Subject


def explain(
    file: Annotated[Path, Argument(help="One shot.")],
    model: ModelName = "solitons",
    as_json: AsJson = False,
    html: Annotated[
        Path | None, Option(metavar="OUT", help="Also write a page with the picture.")
    ] = None,
    excitation: Annotated[int, Option(min=0, help="Which of several, counted from 0.")] = 0,
    angle: Angle = None,
    select: Select = None,
    saturation_counts: SaturationCounts = None,
) -> None:
    """Say why a shot gets its class, and what would change it."""
    from gaborscope import load_model, read_image
    from gaborscope.images.files import printable
    from gaborscope.images.shot import Shot
    from gaborscope.plots.documents import explanation_document
    from gaborscope.plots.picture import Subject, provenance

    if html and html.resolve() == file.resolve():
        raise InvalidInputError(f"--html would write over the shot {file}. Give it another name.")
    chosen = load_model(model)
    shot = Shot.of(read_image(file, select), angle, saturation_counts)
    subject = Subject.of(chosen, shot, printable(str(file)), excitation)
    if html:
        html.write_text(explanation_document(chosen, subject), "utf-8")
    if as_json:
        print(subject.explanation.model_dump_json())
    else:
        print(*_paragraphs(subject), _wrapped(provenance(chosen)), sep="\n\n")


def _paragraphs(subject: "Subject") -> Iterator[str]:
    answer = subject.explanation
    yield f"{answer.shot}: {subject.heading()}"
    if answer.count > 1:
        yield f"Choose among them with --excitation 0 to {answer.count - 1}."
    elif answer.message:
        yield _wrapped(answer.message)
    for warning in answer.warnings:
        yield _wrapped(f"Warning: {warning}")
    if subject.label:
        weights = [f"{term.contribution:+6.2f}  " for term in answer.deciding_terms]
        yield "\n".join(
            ["Why, with each term's log-odds:", *map(_wrapped, answer.reasons, [*weights, ""])]
        )
        yield _wrapped(answer.what_would_change.sentence)


def _wrapped(text: str, lead: str = "") -> str:
    return textwrap.fill(text, 96, initial_indent=lead, subsequent_indent=" " * len(lead))
