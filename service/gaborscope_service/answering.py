"""What the service does with an upload, off the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, TypeVar

from fastapi import Depends, Request, Response
from pydantic import TypeAdapter

from gaborscope.errors import GaborscopeError
from gaborscope.features.reading import Reading
from gaborscope.model.answers import Answer, Prediction
from gaborscope.model.model import Model
from gaborscope.model.store import DEFAULT_MODEL, Resolved, Store
from gaborscope_service.log.database import log_path
from gaborscope_service.log.shots import ShotLog
from gaborscope_service.log.writer import LogWriter
from gaborscope_service.metrics import Metrics
from gaborscope_service.settings import ServiceSettings
from gaborscope_service.uploads import ShotQuery, Upload

Result = TypeVar("Result")
Answerer = Callable[[Model, Reading], Answer]

_PREDICTIONS = TypeAdapter(list[Prediction])


class Service:
    def __init__(self, settings: ServiceSettings) -> None:
        self.settings = settings
        self.store = Store(settings.home)
        self.log = ShotLog(log_path(settings.home))
        self.writer = LogWriter(log_path(settings.home), settings.max_log_bytes)
        self.metrics = Metrics()
        # Several, so that one large upload does not hold up the next shot.
        self._threads = ThreadPoolExecutor(4, "gaborscope")

    def open(self) -> None:
        self.store.get(DEFAULT_MODEL)  # so that the first shot does not wait for it
        if self.settings.log:
            self.writer.open()

    def close(self) -> None:
        self._threads.shutdown()
        if self.settings.log:
            self.writer.close()

    async def in_thread(self, work: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    async def answer(self, request: Request, query: ShotQuery, answerer: Answerer) -> Response:
        upload = await Upload.receive(request, query, self.settings)
        return _json(await self.in_thread(lambda: self._answer(upload, answerer)))

    async def answer_batch(self, request: Request, query: ShotQuery) -> Response:
        upload = await Upload.receive(request, query, self.settings)
        return _json(await self.in_thread(lambda: self._answer_batch(upload)))

    def _answer(self, upload: Upload, answerer: Answerer) -> str:
        resolved = self.store.resolve(upload.query.model)
        reading = resolved.model.read(upload.shot())
        answer = answerer(resolved.model, reading)
        self._complete(answer, reading, resolved, upload.query)
        return answer.model_dump_json()

    def _answer_batch(self, upload: Upload) -> bytes:
        resolved = self.store.resolve(upload.query.model)
        model = resolved.model
        # All are read before any is logged, because a batch may yet be refused as too large.
        readings = [
            Reading.refused(shot) if isinstance(shot, GaborscopeError) else model.read(shot)
            for shot in upload.batch()
        ]
        predictions = [model.prediction(reading) for reading in readings]
        for prediction, reading in zip(predictions, readings, strict=True):
            self._complete(prediction, reading, resolved, upload.query)
        return _PREDICTIONS.dump_json(predictions)

    def _complete(
        self, answer: Answer, reading: Reading, resolved: Resolved, query: ShotQuery
    ) -> None:
        """Count and log the shot, and fill in what only the service knows."""
        answer.shot = query.shot
        answer.warnings.extend(resolved.warnings)
        if not query.log:
            return
        verdict = answer if isinstance(answer, Prediction) else _verdict(answer, reading, resolved)
        self.metrics.count_shot(verdict)
        if self.settings.log:
            try:
                answer.id = self.writer.add(verdict, reading)
            except GaborscopeError as error:
                answer.warnings.append(str(error))
                self.metrics.unlogged.inc()


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _running_service(request: Request) -> Service:
    """FastAPI would send a plain function to a thread."""
    return service_of(request)


RunningService = Annotated[Service, Depends(_running_service)]


def _verdict(answer: Answer, reading: Reading, resolved: Resolved) -> Prediction:
    """The log holds a prediction for every shot, whichever route it came by."""
    prediction = resolved.model.prediction(reading)
    prediction.shot, prediction.warnings = answer.shot, answer.warnings
    return prediction


def _json(content: str | bytes) -> Response:
    return Response(content, media_type="application/json")
