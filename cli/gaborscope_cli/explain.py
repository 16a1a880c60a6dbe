"""`gaborscope explain`."""

import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gaborscope_cli.options import AsJson, ModelName, check_output, model_for

if TYPE_CHECKING:
    from gaborscope.apparatus import Apparatus
    from gaborscope.model.answers import DecidingTerm
    from gaborscope.model.model import Model
    from gaborscope.plots.picture import ExplainedShot

_MOST_NOT_TAKEN = 5


def explain(
    apparatus: "Apparatus",
    file: Annotated[Path, Argument(help="One shot.")],
    model: ModelName = None,
    as_json: AsJson = False,
    html: Annotated[
        Path | None, Option(metavar="OUT", help="Also write a page with the picture.")
    ] = None,
    excitation: Annotated[int, Option(min=0, help="Which of several, counted from 0.")] = 0,
) -> None:
    """Say why a shot gets its class, and what would change it."""
    from gaborscope.images.files import printable
    from gaborscope.images.reading import stored_values
    from gaborscope.images.shot import only_shot
    from gaborscope.plots.documents import explanation_document
    from gaborscope.plots.picture import ExplainedShot, provenance

    if html:
        check_output(html, "--html")
    chosen, apparatus = model_for(model, apparatus)
    shot = only_shot(stored_values(file, apparatus.select), apparatus)
    explained = ExplainedShot.of(chosen, shot, printable(str(file)), excitation)
    if html:
        html.write_text(explanation_document(chosen, explained), "utf-8")
    if as_json:
        print(explained.explanation.model_dump_json())
    else:
        print(*_paragraphs(chosen, explained), _wrapped(provenance(chosen)), sep="\n\n")


def _paragraphs(model: "Model", explained: "ExplainedShot") -> Iterator[str]:
    from gaborscope.plots.candidates import listed
    from gaborscope.plots.picture import NO_CANDIDATE

    answer = explained.explanation
    yield f"{answer.shot}: {explained.heading()}"
    if answer.count > 1:
        yield f"Choose among them with --excitation 0 to {answer.count - 1}."
    elif answer.message:
        yield _wrapped(answer.message)
    for warning in answer.warnings:
        yield _wrapped(f"Warning: {warning}")
    if explained.label:
        heading = f"Why {explained.label}, with each term's log-odds:"
        yield _weighed(heading, answer.reasons, answer.deciding_terms)
        yield _wrapped(answer.what_would_change.sentence)
    if explained.lacks_candidates:
        yield NO_CANDIDATE
    marks, rest = listed(explained.marks, len(explained.marks), _MOST_NOT_TAKEN)
    for mark in marks:
        weighed = explained.weighed(mark)
        assert model.detector
        deciding = model.detector.deciding_terms(explained.reading.candidates, mark.index)
        place = f"x {weighed.x:.1f}, y {weighed.y:.1f}"
        yield _weighed(f"{mark.heading()}, at {place}", explained.grounds(mark), deciding)
    if rest:
        yield f"{rest} --json has them all."


def _weighed(heading: str, reasons: list[str], terms: list["DecidingTerm"]) -> str:
    weights = [f"{term.contribution:+6.2f}  " for term in terms]
    return "\n".join([heading, *map(_wrapped, reasons, [*weights, *[""] * len(reasons)])])


def _wrapped(text: str, lead: str = "") -> str:
    return textwrap.fill(text, 96, initial_indent=lead, subsequent_indent=" " * len(lead))
