"""Many shots as one pandas DataFrame."""

from collections.abc import Iterable

import pandas as pd

from gaborscope.apparatus import Apparatus
from gaborscope.model.batches import Image, readings_in
from gaborscope.model.model import Model
from gaborscope.model.rows import Row, columns_of, rows_of, variable_cells


def data_frame(model: Model, images: Image | Iterable[Image], apparatus: Apparatus) -> pd.DataFrame:
    """The index counts the shots, so the rows of a shot with several excitations share it."""
    features = model.feature_names
    # A feature keeps its name, by which models read it.
    fixed = {
        name: f"excitation_{name}" if name in features else name
        for name in columns_of(model.tables.names)
    }
    taken = {*fixed.values(), *features}
    rows: list[Row] = []
    index: list[int] = []
    variables: Row = {}
    for number, (name, reading) in enumerate(readings_in(model, images, apparatus)):
        answer = model.prediction(reading).model_copy(update={"shot": name})
        variables |= (own := variable_cells(answer, taken))
        measured = (dict(zip(features, values, strict=True)) for values in reading.rows)
        for row in rows_of(answer):
            # Left out, a cell becomes NaN. None would turn a column of numbers into objects.
            known = {title: row[name] for name, title in fixed.items() if row[name] is not None}
            rows.append(known | own | next(measured, {}))
            index.append(number)
    return pd.DataFrame(rows, index, [*fixed.values(), *variables, *features])
