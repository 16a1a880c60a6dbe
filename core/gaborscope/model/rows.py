"""Answers as the rows of a table: one row an excitation, and one for a shot that has none."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from gaborscope.conditions import column_of
from gaborscope.model.answers import ClassifiedExcitation, Cloud, Prediction

Row = dict[str, object]

OF_SHOT = "shot", "model", "version", "status", "count"
MEASURES = "x", "y", "position", "width", "depth", "quality"
# In a reply these are 0 if they are not known. The first release logged none of them.
MAYBE_UNKNOWN = "confidence", "position_error", "position_um"
OF_CLOUD = "apparatus", *(f"cloud_{name}" for name in Cloud.model_fields), "run"


def columns_of(classes: Iterable[str]) -> list[str]:
    """Newer columns come last, so that a program that counts them keeps working."""
    of_excitation = "label", "variant", "probability", *MEASURES
    chances = (f"p_{name}" for name in classes)
    return [*OF_SHOT, *of_excitation, *chances, "message", *MAYBE_UNKNOWN, *OF_CLOUD]


def rows_of(answer: Prediction) -> list[Row]:
    """Return the cells of `columns_of`, with None for what is not known."""
    of_shot: Row = {name: getattr(answer, name) for name in (*OF_SHOT, "apparatus", "run")}
    of_shot |= {f"p_{name}": chance for name, chance in answer.probabilities.items()}
    of_shot |= {f"cloud_{name}": value or None for name, value in answer.cloud}
    of_shot["message"] = " ".join([answer.message, *answer.warnings]).strip()
    whole = {"label": answer.label, "probability": answer.probabilities.get(answer.label)}
    return [
        of_shot | dict(found) | {name: getattr(found, name) or None for name in MAYBE_UNKNOWN}
        for found in answer.excitations
    ] or [of_shot | dict.fromkeys(ClassifiedExcitation.model_fields) | whole]


def variable_cells(answer: Prediction, columns: Collection[str]) -> Row:
    """Return the shot's variables, under titles that none of the other `columns` has."""
    return {column_of(name, columns): value for name, value in answer.variables.items()}


def cells_in(header: Sequence[str], rows: Iterable[Row]) -> Iterator[Iterable[object]]:
    """Yield the header, and then each row's cells below it."""
    yield header
    yield from (map(row.get, header) for row in rows)
