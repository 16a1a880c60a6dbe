"""Logged shots as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator

from gaborscope_service.log.shots import LoggedShot

_OF_SHOT = ("id", "time", "shot", "model", "version", "status", "label", "correction", "count")
_OF_EXCITATION = ("variant", "x", "y", "position", "width", "depth", "quality")
_HEADER = (*_OF_SHOT, "excitation", "probability", *_OF_EXCITATION)


def csv_chunks(pages: Iterable[list[LoggedShot]]) -> Iterator[str]:
    """Yield the header, then each page. A shot has one row an excitation, and at least one."""
    yield _text([_HEADER])
    for page in pages:
        yield _text(row for shot in page for row in _rows(shot))


def _rows(shot: LoggedShot) -> Iterator[list[object]]:
    start = [getattr(shot, name) for name in _OF_SHOT]
    for found in shot.excitations:
        place = [getattr(found, name) for name in _OF_EXCITATION]
        yield [*start, found.label, found.probability, *place]
    if not shot.excitations:
        yield [*start, "", shot.probabilities.get(shot.label, ""), *[""] * len(_OF_EXCITATION)]


def _text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()
