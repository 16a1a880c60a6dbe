"""Many shots as one pandas DataFrame."""

from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gaborscope.apparatus import Apparatus
from gaborscope.errors import GaborscopeError
from gaborscope.features.reading import Reading
from gaborscope.images.arrangement import shots_in
from gaborscope.model.arguments import Image, shot_of
from gaborscope.model.batches import readings_of, sources_in
from gaborscope.model.model import Model
from gaborscope.model.rows import Row, columns_of, rows_of, variable_cells


def data_frame(model: Model, images: Image | Iterable[Image], apparatus: Apparatus) -> pd.DataFrame:
    """The index counts the shots, so the rows of a shot with several excitations share it."""
    fixed = columns_of(model.tables.names)
    features = [f"feature_{name}" if name in fixed else name for name in model.feature_names]
    taken = {*fixed, *features}
    rows: list[Row] = []
    index: list[int] = []
    variables: Row = {}
    for number, (name, reading) in enumerate(_readings(model, images, apparatus)):
        answer = model.prediction(reading).model_copy(update={"shot": name})
        variables |= (own := variable_cells(answer, taken))
        measured = (dict(zip(features, values, strict=True)) for values in reading.rows)
        for row in rows_of(answer):
            # Left out, a cell becomes NaN. None would turn a column of numbers into objects.
            known = {column: cell for column, cell in row.items() if cell is not None}
            rows.append(known | own | next(measured, {}))
            index.append(number)
    return pd.DataFrame(rows, index, [*fixed, *variables, *features])


def _readings(model: Model, images: Any, apparatus: Apparatus) -> Iterator[tuple[str, Reading]]:
    """Yield each shot's name and reading. One that is no file is named by its place."""
    if isinstance(images, np.ndarray) and images.ndim > 1:
        shots = shots_in(images, apparatus, batch=True)
        yield from ((str(place), model.read(shot)) for place, shot in enumerate(shots))
        return
    items = [images] if isinstance(images, str | PathLike | bytes) else list(images)
    if all(isinstance(item, str | PathLike) for item in items):
        for source in sources_in(map(Path, items), apparatus):  # type: ignore[arg-type]
            yield from readings_of(model, source)
        return
    for place, item in enumerate(items):
        try:
            yield str(place), model.read(shot_of(item, apparatus))
        except GaborscopeError as error:
            yield str(place), Reading.refused(error)
