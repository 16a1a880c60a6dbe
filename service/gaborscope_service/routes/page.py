"""The page at `/`. Its files under /page are public. What it fetches from /view needs the token."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from gaborscope.conditions import LONGEST_TEXT
from gaborscope.errors import (
    AmbiguousImageError,
    GaborscopeError,
    NotFoundError,
    UnreadableImageError,
)
from gaborscope.features.reading import Reading
from gaborscope.features.status import Status
from gaborscope.model.overview import list_models
from gaborscope.model.store import DEFAULT_MODEL
from gaborscope.model.wording import STATUSES
from gaborscope.plots.documents import STYLESHEET
from gaborscope.plots.picture import ExplainedShot
from gaborscope.plots.pixels import as_png
from gaborscope.runs.charts import charts_of, names_of
from gaborscope.runs.wording import findings, remarks
from gaborscope.samples import SAMPLES
from gaborscope_service import page
from gaborscope_service.answering import RunningService, service_of
from gaborscope_service.drawing import draw
from gaborscope_service.log.queries import ShotFilter
from gaborscope_service.log.reports import scan_logged
from gaborscope_service.page import views
from gaborscope_service.page.shots import draw_logged, explain_upload, frame_order, model_of
from gaborscope_service.uploads import ExcitationQuery

router = APIRouter(include_in_schema=False)

_STATIC, _SAMPLES = Path(page.__file__).with_name("static"), sorted(SAMPLES.glob("*.npy"))
_FILES = {path.name: path for path in (*_STATIC.iterdir(), *_SAMPLES, STYLESHEET)}
# Windows can have other types registered for these, and a browser would then refuse them.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class PlotQuery(BaseModel):
    label: str = ""
    term: str = ""
    values: list[Annotated[float, Field(ge=-1e100, le=1e100)]] = Field([], max_length=2)


class RunQuery(BaseModel):
    run: str = Field(min_length=1, max_length=LONGEST_TEXT)
    against: str = ""


@router.get("/")
def index() -> Response:
    return file("index.html")


@router.get("/page/samples")
def samples() -> list[str]:
    return [path.stem for path in _SAMPLES]


@router.get("/page/statuses")
def statuses() -> dict[Status, str]:
    return STATUSES


@router.get("/page/{name}")
def file(name: str) -> Response:
    if name not in _FILES:
        raise NotFoundError(f"The page has no file {name[:80]!r}.")
    return FileResponse(_FILES[name], 200, _HEADERS, _MEDIA_TYPES.get(_FILES[name].suffix))


@router.get("/view/apparatus")
def view_apparatus(service: RunningService) -> dict[str, str]:
    """Give each apparatus's model. A file with a mistake is listed too: using it shows why."""
    models = dict.fromkeys(service.apparatus_folder.names(), "")
    for name in models:
        with suppress(GaborscopeError):
            models[name] = service.apparatus_folder.named(name).model or ""
    return models


@router.get("/view/refused")
def view_refused(service: RunningService) -> dict[str, int]:
    return service.metrics.refusals()


@router.get("/view/labels")
def view_labels(service: RunningService, model: str) -> list[str]:
    """Give the labels that a model's shots may have besides its classes."""
    unlearned = []
    with suppress(GaborscopeError):
        unlearned = service.store.get(model).card.unlearned
    in_use = service.log.labels_in_use(model.partition(":")[0])
    return [*unlearned, *(name for name in in_use if name != Status.NO_EXCITATION)]


@router.get("/view/run")
def view_run(service: RunningService, query: Annotated[RunQuery, Query()]) -> object:
    """Give a run's scan as the page draws it: dots, fitted curves and words."""
    scan = scan_logged(service.log, ShotFilter(run=query.run), query.against)
    return scan.model_dump(include={"against", "variables", "shots"}) | {
        "names": names_of(scan),
        "findings": findings(scan),
        "remarks": remarks(scan),
        "charts": charts_of(scan),
    }


@router.get("/view/frames")
def view_frames(name: Annotated[list[str], Query(max_length=3)]) -> list[int]:
    return frame_order(name)


@router.post("/view/upload")
async def view_upload(request: Request, query: Annotated[ExcitationQuery, Query()]) -> Response:
    """A file that cannot be read is shown like any other failed shot."""
    try:
        model, explained = await explain_upload(request, query)
    except (UnreadableImageError, AmbiguousImageError) as error:
        service = service_of(request)
        model = await service.in_thread(lambda: service.store.get(query.model or DEFAULT_MODEL))
        explained = ExplainedShot.unmeasured(model, Reading.refused(error), query.shot)
    return _html(await draw(request, views.explanation_fragment, model, explained))


@router.get("/view/shots/{id}")
async def view_shot(request: Request, id: str, excitation: int = 0) -> Response:
    fragments = views.explanation_fragment, views.remembered_fragment
    return _html(await draw_logged(request, id, excitation, *fragments))


@router.get("/view/shots/{id}/thumbnail")
def view_thumbnail(service: RunningService, id: str) -> Response:
    if frames := service.log.previews(id):
        return Response(views.frames_png(frames), media_type="image/png")
    model = model_of(service, logged := service.log.shot(id))
    is_cloud = model.recipe.reads_clouds if model else views.is_of_cloud(logged)
    return Response(as_png(service.log.image(id), is_cloud), media_type="image/png")


@router.get("/view/models")
def view_models(service: RunningService) -> object:
    return [
        views.model_facts(service.store.get(f"{one.name}:{one.version}"), one.in_use)
        for one in list_models(service.store)
        if not one.fault
    ]


@router.get("/view/models/{reference}")
def view_model(service: RunningService, reference: str) -> Response:
    return _html(views.model_fragment(service.store.get(reference)))


@router.get("/view/models/{reference}/plot")
async def view_plot(
    service: RunningService,
    request: Request,
    reference: str,
    query: Annotated[PlotQuery, Query()],
) -> Response:
    model = await service.in_thread(lambda: service.store.get(reference))
    svg = await draw(request, views.term_svg, model, query.label, query.term, query.values)
    return Response(svg, 200, _HEADERS, "image/svg+xml")


def _html(fragment: str) -> Response:
    return Response(fragment, 200, _HEADERS, "text/html")
