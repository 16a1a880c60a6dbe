"""From an upload or a logged shot to something to draw. Drawing a shot never logs it."""

from collections.abc import Callable
from dataclasses import replace

from fastapi import Request

from gaborscope.arrays import Array, ColourImage
from gaborscope.errors import NotFoundError
from gaborscope.features.reading import Reading
from gaborscope.images.frames import FRAME_NAMES, counting_order, frame_words, paired_frames
from gaborscope.images.shot import Shot
from gaborscope.model.answers import Prediction
from gaborscope.model.model import Model
from gaborscope.model.store import Resolved
from gaborscope.model.wording import percent
from gaborscope.plots.images import Window
from gaborscope.plots.picture import ExplainedShot
from gaborscope_service.answering import Service, service_of
from gaborscope_service.drawing import Drawing, draw
from gaborscope_service.log.shots import LoggedShot
from gaborscope_service.page.views import Call
from gaborscope_service.uploads import ExcitationQuery, Upload


def frame_order(file_names: list[str]) -> list[int]:
    """Return one shot's files as atoms, light and dark. Those that name no frame go by number."""
    stems = [name.rsplit(".", 1)[0] for name in file_names]
    places = next(iter(paired_frames(stems)), {})
    for index, stem in enumerate(stems):
        if index not in places.values() and (words := [*frame_words(stem)]):
            places.setdefault(words[-1][0], index)
    unnamed = set(range(len(stems))) - {*places.values()}
    rest = sorted(unnamed, key=lambda index: counting_order(file_names[index]))
    return [places[r] if r in places else rest.pop(0) for r in FRAME_NAMES if r in places or rest]


async def explain_upload(request: Request, query: ExcitationQuery) -> tuple[Model, ExplainedShot]:
    service = service_of(request)
    upload = await Upload.receive(request, query, service.settings)

    def measure(resolved: Resolved, shot: Shot) -> tuple[Model, ExplainedShot]:
        return resolved.model, ExplainedShot.of(resolved.model, shot, query.shot, query.excitation)

    return await service.with_shot(upload, measure, request)


async def draw_logged(
    request: Request,
    shot_id: str,
    excitation: int,
    with_reasons: Callable[[Call, Model, ExplainedShot], Drawing],
    remembered: Callable[[Call, Prediction, Array | None], Drawing],
) -> Drawing:
    """Draw a logged shot `with_reasons`, or as `remembered` if its version is gone."""
    service = service_of(request)
    logged = await service.in_thread(lambda: service.log.shot(shot_id))
    if model := await service.in_thread(lambda: model_of(service, logged)):
        explained = await service.in_thread(
            lambda: _explain_logged(service, model, logged, excitation)
        )
        return await draw(request, with_reasons, model, explained)
    image = (
        await service.in_thread(lambda: service.log.image(shot_id)) if logged.has_image else None
    )
    return await draw(request, remembered, logged, image)


def model_of(service: Service, logged: LoggedShot) -> Model | None:
    """Return the version that answered a shot, unless it has been deleted."""
    try:
        return service.store.get(f"{logged.model}:{logged.version}")
    except NotFoundError:
        return None


def _window(logged: LoggedShot) -> Window | None:
    """Where the frames were joined in one picture, the log does not know their place in it."""
    values = logged.apparatus_values
    if "region" not in values.keys or values.stacked:
        return None
    (left, top, right, bottom), (rows, columns) = values.region, logged.shape
    return slice(top, min(bottom + 1, rows)), slice(left, min(right + 1, columns))


def _explain_logged(
    service: Service, model: Model, logged: LoggedShot, excitation: int
) -> ExplainedShot:
    """Measure the stored image again."""
    name, values = logged.shot or logged.id, logged.apparatus_values
    if not logged.has_image:
        reading = Reading(logged.shape, logged.status, logged.message)
        explained = ExplainedShot.unmeasured(model, reading, name)
        frames = service.log.previews(logged.id)
        return replace(explained, frames=frames, window=_window(logged), values=values)
    image = service.log.image(logged.id)
    shot = Shot.of(image.view(ColourImage) if image.ndim == 3 else image, angle=0.0)
    explained = ExplainedShot.of(model, shot, name, excitation)
    answer = explained.explanation
    answer.warnings, answer.cloud = logged.warnings, logged.cloud
    if (answer.status, answer.label, answer.count) == (logged.status, logged.label, logged.count):
        # These are in the camera's pixels, which the stored crop has lost.
        answer.angle = logged.angle
        for again, first in zip(answer.excitations, logged.excitations, strict=True):
            again.x, again.y = first.x, first.y
            again.position, again.width = first.position, first.width
            again.position_error, again.position_um = first.position_error, first.position_um
    else:
        then = logged.label and f"{logged.label}, {percent(logged.probabilities[logged.label])}"
        answer.warnings.append(
            f"When it arrived, the answer was {then or logged.status}. "
            "Measured again from the stored image, it differs."
        )
    return replace(explained, values=values)
