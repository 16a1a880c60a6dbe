"""Where long work runs, on this machine's cores or a cluster, and how its progress is shown."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from multiprocessing.connection import Connection, Pipe
from typing import Any, TypeVar

from joblib import Parallel, parallel_config
from joblib.externals.loky import get_reusable_executor
from rich.console import Console
from rich.progress import Progress

from gaborscope.errors import InvalidInputError
from gaborscope.processes import exit_after

Item = TypeVar("Item")

console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """`jobs` is the number of processes, by default one a core. `scheduler` is Dask's address."""
    if scheduler is None:
        with _on_this_machine(jobs or -1):
            yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InvalidInputError(
            "--scheduler needs Dask: in a clone, pip install '.[dask]'."
        ) from error
    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise InvalidInputError(
            f"No Dask scheduler answers at {scheduler}. Give its address as tcp://HOST:8786."
        ) from error
    with client, parallel_config("dask", n_jobs=jobs or -1):
        yield


@contextmanager
def _on_this_machine(jobs: int) -> Iterator[None]:
    # The system closes our end of this pipe however we end, even by a kill, and the workers see it.
    theirs, ours = Pipe(duplex=False)
    settings = {"inner_max_num_threads": 1, "initializer": _end_with, "initargs": (theirs,)}
    with theirs, ours, parallel_config("loky", n_jobs=jobs, **settings):
        try:
            yield
        finally:
            # Idle workers would keep their memory while the report is drawn.
            get_reusable_executor(reuse=True).shutdown()


def _end_with(pipe: Connection) -> None:
    exit_after(partial(pipe.poll, None))


def results_of(tasks: Iterable[Any]) -> Iterator[Any]:
    """Run joblib's delayed tasks on the workers, and yield each result in order as it comes."""
    # joblib would otherwise batch the tasks, and write their large arrays to temporary files.
    yield from Parallel(return_as="generator", batch_size=1, max_nbytes=None)(tasks)


def tracked(items: Iterable[Item], doing: str, total: int) -> Iterator[Item]:
    """Show a bar in a terminal, and one line in a log."""
    if console.is_terminal:
        # rich prints standard output above its bar, even when that was sent to a file.
        with Progress(console=console, redirect_stdout=sys.stdout.isatty()) as progress:
            yield from progress.track(items, total, description=doing)
    else:
        console.print(f"{doing}...")
        yield from items
