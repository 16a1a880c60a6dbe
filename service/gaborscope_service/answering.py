"""What the service does with an upload, and in which thread."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Annotated, TypeVar

from fastapi import Depends, Request, Response
from numpy.lib.format import MAGIC_PREFIX
from pydantic import TypeAdapter

from gaborscope.apparatus import Apparatus
from gaborscope.apparatus_files import ApparatusFolder
from gaborscope.errors import GaborscopeError, TooLargeError
from gaborscope.features.reading import Reading
from gaborscope.images.shot import Shot, previews_of
from gaborscope.model.answers import Answer, Prediction
from gaborscope.model.model import Model
from gaborscope.model.store import DEFAULT_MODEL, Resolved, Store
from gaborscope_service.admission import Turns
from gaborscope_service.log.database import log_path
from gaborscope_service.log.shots import ShotLog
from gaborscope_service.log.writer import LogBusyError, LogWriter
from gaborscope_service.metrics import Metrics
from gaborscope_service.settings import ServiceSettings
from gaborscope_service.uploads import SMALL_BYTES, SMALL_PIXELS, ShotQuery, Upload

Result = TypeVar("Result")
Answerer = Callable[[Model, Reading], Answer]

# It leaves room for three frames of 488 x 648 pixels.
_QUICK_PIXELS = 1_000_000
# In pixels. Three frames of this size take about as much of the log as one crop.
_PREVIEW_SIDE = 100

_PREDICTIONS = TypeAdapter(list[Prediction])


class Service:
    def __init__(self, settings: ServiceSettings) -> None:
        self.settings = settings
        self.store = Store(settings.home)
        self.apparatus_folder = ApparatusFolder(settings.home)
        self.log = ShotLog(log_path(settings.home))
        self.writer = LogWriter(log_path(settings.home), settings.max_log_bytes)
        self.metrics = Metrics()
        self._threads = ThreadPoolExecutor(4, "gaborscope")
        # Large uploads take turns, which bounds the memory and leaves those threads to small ones.
        self._large_uploads = Turns(settings)
        self._large_thread = ThreadPoolExecutor(1, "gaborscope-large")

    def open(self) -> None:
        self.store.get(DEFAULT_MODEL)  # so that the first shot does not wait for it
        if self.settings.log:
            self.writer.open()

    def close(self) -> None:
        self._threads.shutdown()
        self._large_thread.shutdown()
        if self.settings.log:
            self.writer.close()

    async def in_thread(self, work: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._threads, work)

    def prepared(self, upload: Upload) -> tuple[Resolved, Upload]:
        """Return the model that is to answer, and the upload with its whole apparatus."""
        resolved, apparatus = self.chosen(upload.query, upload.apparatus)
        return resolved, upload._replace(apparatus=apparatus)

    def chosen(self, query: ShotQuery, options: Apparatus) -> tuple[Resolved, Apparatus]:
        apparatus = self.apparatus_folder.named(query.apparatus).under(options)
        resolved = self.store.resolve(query.model or apparatus.model or DEFAULT_MODEL)
        return resolved, resolved.model.applied(apparatus)

    async def with_shot(
        self,
        upload: Upload,
        work: Callable[[Resolved, Shot], Result],
        caller: Request | None = None,
    ) -> Result:
        """Decode a small upload at once, and a large one in its turn, if `caller` still waits."""

        def decode_and_work(most_pixels: int) -> Result:
            resolved, described = self.prepared(upload)
            return work(resolved, described.shot(most_pixels))

        most_pixels = self.settings.max_pixels
        if len(upload.body) <= SMALL_BYTES:
            # Only its headers tell whether a small file holds a large image.
            with suppress(TooLargeError):
                small = min(SMALL_PIXELS, most_pixels)
                return await self.in_thread(lambda: decode_and_work(small))
        return await self._in_turn(lambda: decode_and_work(most_pixels), caller)

    async def _in_turn(self, work: Callable[[], Result], caller: Request | None = None) -> Result:
        async with self._large_uploads.take(caller):
            return await asyncio.wrap_future(self._large_thread.submit(_tidily, work))

    async def answer(self, request: Request, query: ShotQuery, answerer: Answerer) -> Response:
        upload = await Upload.receive(request, query, self.settings)
        # The way to a thread and back takes a fifth of a crop's time. So what needs no decoding,
        # and can take only milliseconds, is answered here, unless the log would keep it waiting.
        if upload.body.startswith(MAGIC_PREFIX):
            with suppress(TooLargeError, LogBusyError):
                resolved, described = self.prepared(upload)
                if resolved.model.recipe.is_quick:
                    shot = described.shot(min(_QUICK_PIXELS, self.settings.max_pixels))
                    return _json(self._answer(query, answerer, resolved, shot, patient=False))
        return _json(await self.with_shot(upload, partial(self._answer, query, answerer)))

    async def answer_batch(self, request: Request, query: ShotQuery) -> Response:
        upload = await Upload.receive(request, query, self.settings)
        return _json(await self._in_turn(lambda: self._answer_batch(upload)))

    def _answer(
        self,
        query: ShotQuery,
        answerer: Answerer,
        resolved: Resolved,
        shot: Shot,
        patient: bool = True,
    ) -> str:
        reading = read_for_log(resolved.model, shot)
        answer = answerer(resolved.model, reading)
        self._complete(answer, reading, resolved, query, patient)
        return answer.model_dump_json()

    def _answer_batch(self, upload: Upload) -> bytes:
        resolved, upload = self.prepared(upload)
        model = resolved.model
        # All are read before any is logged, because a batch may yet be refused as too large.
        readings = [
            Reading.refused(shot, upload.conditions)
            if isinstance(shot, GaborscopeError)
            else read_for_log(model, shot)
            for shot in upload.batch()
        ]
        predictions = [model.prediction(reading) for reading in readings]
        for prediction, reading in zip(predictions, readings, strict=True):
            self._complete(prediction, reading, resolved, upload.query, patient=True)
        return _PREDICTIONS.dump_json(predictions)

    def _complete(
        self, answer: Answer, reading: Reading, resolved: Resolved, query: ShotQuery, patient: bool
    ) -> None:
        """Count and log the shot, and fill in what only the service knows."""
        answer.shot = query.shot
        answer.warnings.extend(resolved.warnings)
        if not query.log:
            return
        verdict = answer if isinstance(answer, Prediction) else _verdict(answer, reading, resolved)
        if self.settings.log:
            try:
                answer.id = self.writer.add(verdict, reading, patient)
            except GaborscopeError as error:
                answer.warnings.append(str(error))
                self.metrics.unlogged.inc()
        self.metrics.count_shot(verdict)


def read_for_log(model: Model, shot: Shot) -> Reading:
    """Of a shot that fails, the log keeps a small picture of what arrived."""
    reading = model.read(shot)
    if reading.image is not None:
        return reading
    return reading._replace(previews=previews_of(shot, _PREVIEW_SIDE))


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


def _tidily(work: Callable[[], Result]) -> Result:
    """A refusal's traceback would keep the decoded arrays alive into the next upload's turn."""
    try:
        return work()
    except GaborscopeError as error:
        refusal = type(error)(str(error))
    raise refusal


def _json(content: str | bytes) -> Response:
    return Response(content, media_type="application/json")
