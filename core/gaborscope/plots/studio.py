"""A second process to draw in. matplotlib holds the GIL, and would hold up every prediction."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache, partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from gaborscope.model.model import Model
from gaborscope.model.store import Store

Arguments = ParamSpec("Arguments")
Drawing = TypeVar("Drawing")

_store_in = cache(Store)


class Studio:
    """The process starts with the first drawing, and reads the models from `home` itself."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._pool: ProcessPoolExecutor | None = None

    async def draw(
        self,
        job: Callable[Concatenate[Model, Arguments], Drawing],
        model: Model,
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Drawing:
        order = partial(_draw, job, self._home, f"{model.name}:{model.version}", args, kwargs)
        pool = self._started()
        try:
            return await asyncio.wrap_future(pool.submit(order))
        except BrokenProcessPool:
            # Something killed it, perhaps weeks ago. Several drawings may find that out at once.
            if self._pool is pool:
                self._pool = None
            return await asyncio.wrap_future(self._started().submit(order))

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def _started(self) -> ProcessPoolExecutor:
        if self._pool is None:
            self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _settle_in)
        return self._pool


def _draw(
    job: Callable[..., Drawing], home: Path, model: str, args: Any, kwargs: dict[str, Any]
) -> Drawing:
    return job(_store_in(home).get(model), *args, **kwargs)


def _settle_in() -> None:
    """Leave Ctrl+C to the service, and end with it even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def follow_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(0)

    threading.Thread(target=follow_parent, daemon=True).start()
