"""Where joblib runs the measuring and the fitting: on this machine's cores, or on a cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

from joblib import parallel_config
from joblib.externals.loky import get_reusable_executor

from gaborscope.errors import InvalidInputError


@contextmanager
def workers(jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """`jobs` is the number of processes, by default one a core. `scheduler` is Dask's address."""
    if scheduler is None:
        with parallel_config("loky", n_jobs=jobs or -1, inner_max_num_threads=1):
            yield
        # Idle workers would keep their memory while the report is drawn.
        get_reusable_executor(reuse=True).shutdown()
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
