"""Predictions for many shots, in order and on every core."""

import multiprocessing
import signal
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from itertools import chain

from joblib import cpu_count

from gaborscope.model.answers import Prediction
from gaborscope.model.batches import Source, readings_of
from gaborscope.model.model import Model
from gaborscope.model.store import load_model
from gaborscope.processes import exit_after
from gaborscope_training.progress import tracked

# Fewer are answered in less time than processes take to start.
_FEWEST_SHARED = 40
_SOURCES_A_TASK = 16
# A fork starts with the libraries loaded, which saves a second. Only Linux's is safe.
_START = "fork" if sys.platform == "linux" else "spawn"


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
    # The entries of an .npz share one open file, which cannot be handed to another process.
    shares_a_file = any(source.name.endswith("]") for source in sources)
    if jobs == 1 or len(sources) < _FEWEST_SHARED or shares_a_file:
        yield map(partial(_answers, model), sources)
        return
    jobs = min(jobs, len(sources) // _SOURCES_A_TASK)
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context(_START), _follow_parent)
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


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end if that is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if parent := multiprocessing.parent_process():
        exit_after(parent.join)
