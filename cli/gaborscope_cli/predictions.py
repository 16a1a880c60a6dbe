"""Predictions for many files, as lines and as a table."""

from collections.abc import Iterator
from pathlib import Path

from gaborscope.apparatus import Apparatus
from gaborscope.errors import GaborscopeError, InvalidInputError
from gaborscope.features.reading import Reading
from gaborscope.images.arrangement import shots_in
from gaborscope.images.budget import PixelBudget
from gaborscope.images.files import files_in, grouped_frames, printable, read_grouped
from gaborscope.model.answers import ClassifiedExcitation, Prediction
from gaborscope.model.model import Model
from gaborscope.model.summaries import CLOUD_COLUMNS, cloud_cells, rows_of, summary_of
from gaborscope.settings import Settings
from gaborscope.spreadsheet import write_csv
from gaborscope_training.progress import tracked

_OF_THE_SHOT = ("shot", "model", "version", "status", "count")
_OF_AN_EXCITATION = (
    "label",
    "variant",
    "probability",
    "x",
    "y",
    "position",
    "width",
    "depth",
    "quality",
)
# Newer fields come last, so that a program that counts columns keeps working.
_ADDED = tuple(name for name in ClassifiedExcitation.model_fields if name not in _OF_AN_EXCITATION)


def of_files(model: Model, paths: list[Path], apparatus: Apparatus) -> Iterator[Prediction]:
    """Yield a prediction a shot. A file that cannot be read gets one too, with the reason."""
    files = [file for path in paths for file in (_shots_in(path) if path.is_dir() else [path])]
    if not files:
        raise InvalidInputError(f"There are no files in {paths[0]}.")
    shots, limit = list(grouped_frames(files, apparatus)), Settings().max_pixels
    for path, frames in tracked(shots, "Predicting", len(shots)) if len(shots) > 1 else shots:
        try:
            values = read_grouped(path, frames, apparatus.select, PixelBudget(limit))
            found = list(shots_in(values, apparatus))
            for index, shot in enumerate(found):
                name = f"{path}[{index}]" if len(found) > 1 else path
                yield _named(model, model.read(shot), name)
        except GaborscopeError as error:
            yield _named(model, Reading.refused(error), path)


def _shots_in(folder: Path) -> Iterator[Path]:
    """A table from an earlier run is no shot."""
    return (file for file in files_in(folder) if file.suffix != ".csv" or not _is_table(file))


def _named(model: Model, reading: Reading, name: str | Path) -> Prediction:
    prediction = model.prediction(reading)
    prediction.shot = printable(str(name))
    return prediction


def as_line(answer: Prediction) -> str:
    return " Warning: ".join([f"{answer.shot}: {summary_of(answer)}", *answer.warnings])


def check_table(path: Path) -> None:
    """Refuse before the work is done, and write over nothing but an earlier table."""
    if not path.parent.is_dir() or (path.exists() and not _is_table(path)):
        raise InvalidInputError(
            f"Cannot write {path}. Give --csv a new name in an existing folder."
        )


def _is_table(path: Path) -> bool:
    header = ",".join(_OF_THE_SHOT).encode()
    with path.open("rb") as file:
        return header.startswith(file.read(len(header)))


def write_table(path: Path, answers: list[Prediction], model: Model) -> None:
    classes = (f"p_{name}" for name in model.tables.names)
    header = [*_OF_THE_SHOT, *_OF_AN_EXCITATION, *classes, "message", *_ADDED, *CLOUD_COLUMNS]
    write_csv(path, [header, *(row for answer in answers for row in _rows(answer))])


def _rows(answer: Prediction) -> Iterator[list[object]]:
    for found in rows_of(answer):
        yield [
            *(getattr(answer, field) for field in _OF_THE_SHOT),
            *(found[field] for field in _OF_AN_EXCITATION),
            *answer.probabilities.values(),
            " ".join([answer.message, *answer.warnings]).strip(),
            *(found[field] for field in _ADDED),
            *cloud_cells(answer),
        ]
