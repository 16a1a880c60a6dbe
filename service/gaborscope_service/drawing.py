"""A second process to draw in. matplotlib holds the GIL, and would hold up every prediction."""

import asyncio
import multiprocessing
import signal
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import asynccontextmanager, closing
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, TypeVarTuple

from fastapi import FastAPI, Request

from gaborscope.model.model import Model
from gaborscope.model.store import Store
from gaborscope.processes import exit_after
from gaborscope_service.settings import ServiceSettings
from gaborscope_service.turns import Turns

Arguments = TypeVarTuple("Arguments")
Drawing = TypeVar("Drawing")

_store_in = cache(Store)


class DrawingProcess:
    """It starts with the first drawing, and reads the models from the home itself."""

    def __init__(self, settings: ServiceSettings) -> None:
        self._home = settings.home
        self._pool: ProcessPoolExecutor | None = None
        self.turns = Turns(settings)

    async def run(self, job: Callable[..., Drawing], model: Model, *args: Any) -> Drawing:
        return await self.call(
            partial(_draw, job, self._home, f"{model.name}:{model.version}", args)
        )

    async def call(self, order: Callable[[], Drawing]) -> Drawing:
        try:
            return await asyncio.wrap_future(self._started().submit(order))
        except BrokenProcessPool:
            # Something killed it, perhaps weeks ago.
            self._pool = None
            return await asyncio.wrap_future(self._started().submit(order))

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def _started(self) -> ProcessPoolExecutor:
        if self._pool is None:
            self._pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _settle_in)
        return self._pool


@asynccontextmanager
async def drawing_lifespan(app: FastAPI) -> AsyncIterator[None]:
    with closing(DrawingProcess(app.state.service.settings)) as app.state.drawing:
        yield


async def draw(
    request: Request, job: Callable[[Model, *Arguments], Drawing], model: Model, *args: *Arguments
) -> Drawing:
    """Run `job` in the drawing process, unless the caller has left by its turn."""
    process: DrawingProcess = request.app.state.drawing
    async with process.turns.take(request):
        return await process.run(job, model, *args)


async def draw_without_model(request: Request, order: Callable[[], Drawing]) -> Drawing:
    process: DrawingProcess = request.app.state.drawing
    async with process.turns.take(request):
        return await process.call(order)


def _draw(job: Callable[..., Drawing], home: Path, model: str, args: Any) -> Drawing:
    return job(_store_in(home).get(model), *args)


def _settle_in() -> None:
    """Leave Ctrl+C to the service, and end with it even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    exit_after(multiprocessing.parent_process().join)  # type: ignore[union-attr]
