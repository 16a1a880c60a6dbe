"""A second process to draw in. matplotlib holds the GIL, and would hold up every prediction.

It is sent only finished plots, so it loads no model and none of the service.
"""

import asyncio
import multiprocessing
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import asynccontextmanager, closing
from typing import Any, TypeVar, TypeVarTuple

from fastapi import FastAPI, Request

from gaborscope.processes import follow_parent
from gaborscope_service.admission import Turns
from gaborscope_service.page.views import Call

Arguments = TypeVarTuple("Arguments")
Drawing = TypeVar("Drawing")


class DrawingProcess:
    """It starts with the first drawing."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None

    def call(self, job: Callable[..., Drawing], *args: Any) -> Drawing:
        try:
            return self._started().submit(job, *args).result()
        except BrokenProcessPool:
            # Something killed it, perhaps weeks ago.
            self._pool = None
            return self._started().submit(job, *args).result()

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def _started(self) -> ProcessPoolExecutor:
        if self._pool is None:
            self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), follow_parent)
        return self._pool


@asynccontextmanager
async def drawing_lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.drawing_turns = Turns(app.state.service.settings)
    with closing(DrawingProcess()) as app.state.drawing:
        yield


async def draw(
    request: Request, view: Callable[[Call, *Arguments], Drawing], *args: *Arguments
) -> Drawing:
    """Make one of `views` in a thread, unless the caller has left by its turn."""
    state = request.app.state
    async with state.drawing_turns.take(request):
        return await asyncio.to_thread(lambda: view(state.drawing.call, *args))
