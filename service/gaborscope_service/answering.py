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
from gaborscope.model.store import Store
from gaborscope_service.settings import ServiceSettings
from gaborscope_service.uploads import ShotQuery, Upload

Result = TypeVar("Result")
Answerer = Callable[[Model, Reading], Answer]

_PREDICTIONS = TypeAdapter(list[Prediction])


class Service:
    def __init__(self, settings: ServiceSettings) -> None:
        self.settings = settings
        self.store = Store(settings.home)
        # Several, so that one large upload does not hold up the next shot.
        self._threads = ThreadPoolExecutor(4, "gaborscope")

    async def in_thread(self, work: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    async def answer(self, request: Request, query: ShotQuery, answerer: Answerer) -> Response:
        upload = await Upload.receive(request, query, self.settings)
        return _json(await self.in_thread(lambda: self._answer(upload, answerer)))

    async def answer_batch(self, request: Request, query: ShotQuery) -> Response:
        upload = await Upload.receive(request, query, self.settings)
        return _json(await self.in_thread(lambda: self._answer_batch(upload)))

    def close(self) -> None:
        self._threads.shutdown()

    def _answer(self, upload: Upload, answerer: Answerer) -> str:
        model = self.store.get(upload.query.model)
        answer = answerer(model, model.read(upload.shot()))
        answer.shot = upload.query.shot
        return answer.model_dump_json()

    def _answer_batch(self, upload: Upload) -> bytes:
        model = self.store.get(upload.query.model)
        predictions = [
            model.prediction(
                Reading.refused(shot) if isinstance(shot, GaborscopeError) else model.read(shot)
            )
            for shot in upload.batch()
        ]
        for prediction in predictions:
            prediction.shot = upload.query.shot
        return _PREDICTIONS.dump_json(predictions)


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


RunningService = Annotated[Service, Depends(service_of)]


def _json(content: str | bytes) -> Response:
    return Response(content, media_type="application/json")
