"""From a command's paths to predictions, in order and on every core, and their table."""

import json
import multiprocessing
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from itertools import chain, groupby
from pathlib import Path

from joblib import cpu_count

from gaborscope.apparatus import Apparatus
from gaborscope.model.answers import Prediction
from gaborscope.model.batches import Source, readings_of, sources_in
from gaborscope.model.model import Model
from gaborscope.model.rows import cells_in, columns_of, rows_of, variable_cells
from gaborscope.model.store import load_model
from gaborscope.processes import follow_parent
from gaborscope.spreadsheet import write_csv
from gaborscope_cli.options import check_output
from gaborscope_training.datasets.folders import is_marked_simulated
from gaborscope_training.datasets.npz import image_loaders, is_simulated_npz
from gaborscope_training.datasets.opening import open_data
from gaborscope_training.workers import tracked

# Fewer are answered in less time than processes take to start.
_FEWEST_SHARED = 40
_SOURCES_A_TASK = 16
# A fork starts with the libraries loaded, which saves a second. Only Linux's is safe.
_START = "fork" if sys.platform == "linux" else "spawn"


def sources_of(paths: list[Path], apparatus: Apparatus) -> list[Source]:
    """Take files, folders and .npz data sets. Those are read an image at a time, at any size."""

    def entries_of(path: Path) -> tuple[list[Source], Apparatus]:
        own = apparatus.without_file() if _is_simulated(path) else apparatus
        loaders = [] if own.select else image_loaders(path)
        return [Source(f"{path}[{index}]", load, own) for index, load in enumerate(loaders)], own

    sources: list[Source] = []
    # Neighbouring files are listed together, since several may be the frames of one shot.
    for (entries, own), same in groupby(paths, entries_of):
        sources += entries or sources_in([*same], own)
    return sources


def sources_listed(label_file: Path, apparatus: Apparatus) -> list[Source]:
    """Take the files that a label file names, each with the run and variables of its row."""
    samples = open_data(label_file, apparatus).samples
    return [Source(one.name, one.load, one.apparatus, one.conditions) for one in samples]


def _is_simulated(path: Path) -> bool:
    """What `simulate` writes came from no camera, so no apparatus file describes it."""
    return is_marked_simulated(path) or is_simulated_npz(path)


def predictions_of(
    model: Model, sources: list[Source], jobs: int | None = None
) -> Iterator[Prediction]:
    """`jobs` is the number of processes, by default one a core."""
    with _answering(model, sources, jobs or cpu_count()) as answers:
        shown = tracked(answers, "Predicting", len(sources)) if len(sources) > 1 else answers
        yield from chain.from_iterable(shown)


@contextmanager
def _answering(
    model: Model, sources: list[Source], jobs: int
) -> Iterator[Iterator[list[Prediction]]]:
    if jobs == 1 or len(sources) < _FEWEST_SHARED:
        yield map(partial(_answers, model), sources)
        return
    jobs = min(jobs, len(sources) // _SOURCES_A_TASK)
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context(_START), follow_parent)
    try:
        work = partial(_answers_by_name, f"{model.name}:{model.version}")
        yield pool.map(work, sources, chunksize=_SOURCES_A_TASK)
    finally:
        pool.shutdown(cancel_futures=True)


def _answers(model: Model, source: Source) -> list[Prediction]:
    return [
        model.prediction(reading).model_copy(update={"shot": name})
        for name, reading in readings_of(model, source)
    ]


_loaded = cache(load_model)


def _answers_by_name(reference: str, source: Source) -> list[Prediction]:
    return _answers(_loaded(reference), source)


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
