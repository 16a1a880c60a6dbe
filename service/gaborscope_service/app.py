"""The application."""

import gc
import logging
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from functools import cache
from typing import Any

import numpy as np
from fastapi import Depends, FastAPI
from fastapi_offline import FastAPIOffline
from threadpoolctl import threadpool_limits

from gaborscope.apparatus_files import NONE
from gaborscope.features.cores.recipe import CoreRecipe
from gaborscope.images.reading import import_readers, read_image
from gaborscope.images.shot import Shot
from gaborscope.model.store import DEFAULT_MODEL, load_model
from gaborscope.samples import SAMPLES
from gaborscope_service.access import Access
from gaborscope_service.admission import Admission
from gaborscope_service.answering import Service
from gaborscope_service.errors import Refusal, handle_errors
from gaborscope_service.lingering import Lingering
from gaborscope_service.log.pixels import pack_image
from gaborscope_service.metrics import Timing
from gaborscope_service.queries import check_query_names
from gaborscope_service.routes import answers, health, models, page, runs, shots
from gaborscope_service.settings import ServiceSettings
from gaborscope_service.watching.watcher import Watcher

# A shot takes the GIL anew some hundred times, and beside a busy thread waits this long each time.
_SWITCH_SECONDS = 0.0001


def create_app(settings: ServiceSettings | None = None) -> FastAPI:
    service = Service(settings or ServiceSettings())
    watcher = Watcher(service, service.settings.watch) if service.settings.watch else None

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        # Our matrices are so small that a second BLAS thread only slows them.
        with threadpool_limits(1):
            warm_up()
            import_readers()
            service.open()
            _settle_memory()
            sys.setswitchinterval(_SWITCH_SECONDS)
            with watcher.running() if watcher else nullcontext():
                yield
        service.close()

    app = FastAPIOffline(
        title="gaborscope",
        version=health.VERSION,
        summary="Post an image; learn what it holds, how sure that is, and exactly why.",
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        responses={
            "4XX": {"model": Refusal, "description": "The request cannot be answered."},
            "503": {"model": Refusal, "description": "The service is busy, or its log unusable."},
        },
        telemetry={"tracing": False, "metrics": False, "logs": False},
        dependencies=[Depends(check_query_names)],
        lifespan=lifespan,
    )
    app.state.service, app.state.watcher = service, watcher
    handle_errors(app)
    for routes in answers, models, shots, runs, health, page:
        app.include_router(routes.router)
    # The last one added is the first to see a request.
    app.add_middleware(Admission, service.settings)
    app.add_middleware(Access, service.settings.token)
    app.add_middleware(Timing, service.metrics)
    app.add_middleware(Lingering, service.settings.upload_seconds)
    _describe_token(app)
    # These log every oddity of an upload. The caller is told what matters in the reply.
    for library in "tifffile", "imagecodecs", "python_multipart":
        logging.getLogger(library).setLevel(logging.CRITICAL)
    return app


def _settle_memory() -> None:
    # A full collection of the libraries' own objects would hold a shot up for tens of milliseconds.
    gc.freeze()
    # glibc keeps twice the largest block yet freed. Else each frame's pages are faulted in anew.
    bytes(30 * 2**20)


def _describe_token(app: FastAPI) -> None:
    """Add the bearer scheme by hand: as a dependency it would cost time in every request."""
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        description = generate()
        scheme = {"type": "http", "scheme": "bearer", "description": "GABORSCOPE_TOKEN, if set."}
        description["components"]["securitySchemes"] = {"token": scheme}
        description["security"] = [{"token": []}, {}]
        description["paths"]["/health"]["get"]["security"] = []
        return description

    app.openapi = openapi  # type: ignore[method-assign]


@cache
def warm_up() -> None:
    """Compile or load the loops now, so that the first shot is as quick as any other."""
    sample = read_image(SAMPLES / "longitudinal.npy")
    model = load_model(f"{DEFAULT_MODEL}:1")
    for angle in None, 1.0:  # a turned shot takes one loop more
        model.explain(sample, angle, apparatus=NONE, pixel_um=1, species="Rb87")
    model.predict(sample.T, apparatus=NONE)  # not plainly upright, so its angle is sought
    grey = (sample - sample.min()) / (sample.max() - sample.min()) * 255
    model.predict(grey.astype("uint8"), apparatus=NONE)  # tested for light and for a lost sign
    for kind in "float32", "float64":  # each precision has loops of its own
        light = np.full_like(sample, 1000, kind)
        model.predict([light * np.exp(-sample.astype(kind)), light, 0 * light], apparatus=NONE)
        model.predict(sample.astype(kind), apparatus=NONE)
    model.read(Shot.of(sample)).excitations[0].hats.whole.curve()  # as a picture draws it
    holed = sample.astype("float32")
    pack_image(holed)
    holed[60:65, 60:65] = 0
    CoreRecipe().read(Shot.of(holed))  # a fifth of all shots are searched for cores
