"""Logged shots as CSV."""

from collections.abc import Iterable, Iterator

from gaborscope.conditions import column_of
from gaborscope.model.rows import MAYBE_UNKNOWN, MEASURES, OF_CLOUD, rows_of, variable_cells
from gaborscope.spreadsheet import csv_lines
from gaborscope_service.log.shots import LoggedShot

_OF_SHOT = "id", "time", "shot", "model", "version", "status", "label", "correction", "count"
_OF_EXCITATION = "excitation", "probability", "variant", *MEASURES, "excitation_correction"
_COLUMNS = *_OF_SHOT, *_OF_EXCITATION, *MAYBE_UNKNOWN, *OF_CLOUD


def csv_chunks(pages: Iterable[list[LoggedShot]], variables: Iterable[str]) -> Iterator[str]:
    """Yield the header, then each page. A shot has one row an excitation, and at least one."""
    header = [*_COLUMNS, *(column_of(name, _COLUMNS) for name in variables)]
    yield from csv_lines([header])
    for page in pages:
        yield "".join(csv_lines(cells for shot in page for cells in _rows(shot, header)))


def _rows(shot: LoggedShot, header: list[str]) -> Iterator[Iterable[object]]:
    of_shot = {name: getattr(shot, name) for name in _OF_SHOT} | variable_cells(shot, _COLUMNS)
    for row, correction in zip(rows_of(shot), shot.excitation_corrections or [""], strict=True):
        # Here `label` is that of the whole shot.
        own = {
            "excitation": row["label"] if shot.count else "",
            "excitation_correction": correction,
        }
        yield map((row | of_shot | own).get, header)
