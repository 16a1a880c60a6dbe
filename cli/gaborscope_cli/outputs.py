"""The files that `predict` and `scan` write."""

import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gaborscope.errors import InvalidInputError
from gaborscope.model.answers import Prediction
from gaborscope.model.batches import is_our_output
from gaborscope.model.model import Model
from gaborscope.model.rows import cells_in, columns_of, rows_of, variable_cells
from gaborscope.spreadsheet import write_csv


def check_output(path: Path, option: str) -> None:
    """Refuse before the work is done, and write over nothing but an earlier output."""
    if not path.parent.is_dir() or (path.exists() and not is_our_output(path)):
        raise InvalidInputError(
            f"Cannot write {path}. Give {option} a new name in an existing folder."
        )


@contextmanager
def table_at(path: Path, model: Model) -> Iterator[Callable[[Prediction], None]]:
    """Give a function that adds an answer to the table."""
    check_output(path, "--csv")
    own = dict.fromkeys(columns_of(model.tables.names))
    header = dict(own)
    # The last shot may bring a new variable, so the rows wait for the header on the disk.
    with tempfile.TemporaryFile("w+") as waiting:

        def add(answer: Prediction) -> None:
            variables = variable_cells(answer, own)
            header.update(dict.fromkeys(variables))
            waiting.writelines(f"{json.dumps(row | variables)}\n" for row in rows_of(answer))

        yield add
        waiting.seek(0)
        write_csv(path, cells_in([*header], map(json.loads, waiting)))
