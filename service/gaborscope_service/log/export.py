"""Logged shots as CSV."""

from collections.abc import Iterable, Iterator

from gaborscope.model.summaries import CLOUD_COLUMNS, cloud_cells, rows_of
from gaborscope.spreadsheet import csv_lines
from gaborscope_service.log.shots import LoggedShot

_OF_SHOT = ("id", "time", "shot", "model", "version", "status", "label", "correction", "count")
_OF_EXCITATION = ("probability", "variant", "x", "y", "position", "width", "depth", "quality")
_ADDED = ("confidence", "position_error", "position_um")
_HEADER = (
    *_OF_SHOT,
    "excitation",
    *_OF_EXCITATION,
    "excitation_correction",
    *_ADDED,
    *CLOUD_COLUMNS,
)


def csv_chunks(pages: Iterable[list[LoggedShot]]) -> Iterator[str]:
    """Yield the header, then each page. A shot has one row an excitation, and at least one."""
    yield from csv_lines([_HEADER])
    for page in pages:
        yield "".join(csv_lines(row for shot in page for row in _rows(shot)))


def _rows(shot: LoggedShot) -> Iterator[list[object]]:
    start = [getattr(shot, name) for name in _OF_SHOT]
    for found, correction in zip(rows_of(shot), shot.excitation_corrections or [""], strict=True):
        label = found["label"] if shot.excitations else ""
        measured = [found[name] for name in _OF_EXCITATION]
        added = [found[name] for name in _ADDED]
        yield [*start, label, *measured, correction, *added, *cloud_cells(shot)]
