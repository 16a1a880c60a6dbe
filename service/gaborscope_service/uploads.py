"""From a request's body to its shots."""

import io
from collections.abc import Iterator
from copy import copy
from itertools import islice
from typing import Any, NamedTuple, Self

from fastapi import Request
from pydantic import BaseModel, Field
from python_multipart.multipart import parse_options_header
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from gaborscope.apparatus import KEYS, SKIPPED_FRAME, Apparatus
from gaborscope.arrays import Array
from gaborscope.conditions import LONGEST_TEXT, Conditions
from gaborscope.errors import GaborscopeError, TooLargeError, UnreadableImageError
from gaborscope.images.budget import PixelBudget
from gaborscope.images.frames import (
    NamedFrames,
    is_one_picture,
    paired_frames,
    role_of,
    stack_frames,
)
from gaborscope.images.reading import decode, read_image
from gaborscope.images.shot import HOW_TO_DESCRIBE_FRAMES, Shot, only_shot, shots_in
from gaborscope_service.multipart import Part, parse_parts
from gaborscope_service.settings import ServiceSettings

# Both leave room for three 16-bit frames of 1024 x 1280 pixels.
SMALL_BYTES, SMALL_PIXELS = 8 * 2**20, 4_000_000


class ShotQuery(BaseModel):
    model: str | None = Field(
        None, description="NAME or NAME:VERSION. By default the apparatus's, or solitons."
    )
    apparatus: str | None = Field(
        None, description="An apparatus's name, or none. By default, the one named default."
    )
    shot: str = Field("", max_length=500, description="Your own id for the shot. It is echoed.")
    run: str = Field(
        "",
        max_length=LONGEST_TEXT,
        description="The shot's run. Add its variables as var.NAME=VALUE.",
    )
    angle: float | None = Field(
        None,
        ge=-360,
        le=360,
        description="Degrees from +x towards +y of the axis that crosses the stripe.",
    )
    select: str | None = Field(None, max_length=1000, description="Which array of a container.")
    saturation_counts: float | None = Field(
        None, ge=1, le=1e30, description="The probe's saturation intensity in camera counts."
    )
    frames: str | None = Field(
        None, max_length=200, description="The frames' order in a stack, as light,atoms,dark."
    )
    stacked: str | None = Field(
        None, max_length=20, description="rows or columns, if one picture holds the frames."
    )
    region: str | None = Field(
        None, max_length=100, description="First column, first row, last column, last row."
    )
    pixel_um: str | None = Field(
        None, max_length=100, description="A pixel's size at the atoms, or its width,height."
    )
    species: str | None = Field(None, max_length=20, description="The atoms, such as Rb87.")
    cross_section_um2: float | None = Field(None, description="In place of the species' own.")
    log: bool = Field(True, description="False keeps the shot out of the log and the counts.")


class ExcitationQuery(ShotQuery):
    excitation: int = Field(0, ge=0, description="Which of several excitations, counted from 0.")


# The model is chosen apart, so that `model` stays that of the file.
_OPTIONS = set(KEYS) - {"model"}


class Upload(NamedTuple):
    """A body that has arrived whole. At first, `apparatus` holds only the query's options."""

    body: bytes
    content_type: str
    query: ShotQuery
    settings: ServiceSettings
    apparatus: Apparatus
    conditions: Conditions

    @classmethod
    async def receive(cls, request: Request, query: ShotQuery, settings: ServiceSettings) -> Self:
        options = {key: getattr(query, key) for key in query.model_fields_set & _OPTIONS}
        apparatus, headers = Apparatus.of(**options), request.headers
        conditions = Conditions.of_query(query.run, request.query_params)
        body = await _body(request, int(headers.get("content-length", 0)), settings)
        return cls(body, headers.get("content-type", ""), query, settings, apparatus, conditions)

    def shot(self, most_pixels: int) -> Shot:
        budget = self._budget(most_pixels)
        first, *others = self._grouped(budget)
        if others:
            raise UnreadableImageError(
                "The request holds several shots. Send one, or send them to /predict/batch. "
                + HOW_TO_DESCRIBE_FRAMES
            )
        return only_shot(self._read(first, budget), self.apparatus).under(self.conditions)

    def batch(self) -> Iterator[Shot | GaborscopeError]:
        """Return each shot, or why it cannot be read. Only one file is decoded at a time."""
        budget = self._budget(self.settings.max_pixels)
        groups = self._grouped(budget)
        most = self.settings.max_batch
        if len(groups) == 1:
            stack = shots_in(self._read(groups[0], budget), self.apparatus, batch=True)
            if len(shots := [*islice(stack, most + 1)]) <= most:
                return (shot.under(self.conditions) for shot in shots)
        elif len(groups) <= most:
            return (self._shot_or_fault(parts, budget) for parts in groups)
        raise TooLargeError(
            f"The batch has more shots than the limit of {most}. "
            "Send fewer at a time, or raise GABORSCOPE_MAX_BATCH."
        )

    def _budget(self, most_pixels: int) -> PixelBudget:
        budget = PixelBudget(most_pixels, self.settings.max_decoding_bytes)
        budget.reserve(len(self.body))
        return budget

    def _shot_or_fault(self, parts: list[Part], budget: PixelBudget) -> Shot | GaborscopeError:
        try:
            return only_shot(self._read(parts, budget), self.apparatus).under(self.conditions)
        except TooLargeError:
            raise
        except GaborscopeError as error:
            return error

    def _grouped(self, budget: PixelBudget) -> list[list[Part]]:
        """Return the parts of each shot: one image, or the n-th part of each frame's name."""
        if not self.content_type.lower().startswith("multipart/"):
            return [[Part("image", self.body)]]
        boundary = parse_options_header(self.content_type)[1].get(b"boundary")
        if not boundary:
            return [[Part("image", self.body)]]
        budget.reserve(len(self.body))
        by_name: dict[str, list[Part]] = {}
        parts = parse_parts(self.body, boundary, 3 * self.settings.max_batch)
        for part in parts:
            by_name.setdefault(role_of(part.name) or part.name.lower(), []).append(part)
        if by_name.keys() == {"image"}:
            return self._in_runs(by_name["image"], budget)
        if not (by_name and all(map(role_of, by_name))):
            shots = paired_frames([part.name for part in parts])
            if parts and sum(map(len, shots)) == len(parts):
                return [[Part(role, parts[i].data) for role, i in shot.items()] for shot in shots]
            raise UnreadableImageError(
                f"The parts are named {', '.join(by_name)[:200] or 'nothing'}. Send a part named "
                "image, or parts named atoms, light and dark. Options go in the URL's query."
            )
        if len({len(parts) for parts in by_name.values()}) > 1:
            raise UnreadableImageError("Send as many parts of each frame as there are shots.")
        return [[*group] for group in zip(*by_name.values(), strict=True)]

    def _in_runs(self, parts: list[Part], budget: PixelBudget) -> list[list[Part]]:
        """Given `frames`, parts of one picture each are frames in that order. Others are shots."""
        order = self.apparatus.frames
        is_series = order and len(parts) > 1 and not self.apparatus.stacked
        if not (order and is_series and is_one_picture(self._read(parts[:1], copy(budget)))):
            return [[part] for part in parts]
        if len(parts) % len(order):
            raise UnreadableImageError(
                f"There are {len(parts)} parts, but `frames` lists {len(order)} for each shot. "
                "Check that the camera delivered every frame."
            )
        return [
            [
                Part(role, parts[at].data)
                for at, role in enumerate(order, first)
                if role != SKIPPED_FRAME
            ]
            for first in range(0, len(parts), len(order))
        ]

    def _read(self, parts: list[Part], budget: PixelBudget) -> Array:
        if role_of(parts[0].name) is None:
            return decode(parts[0].data, self.apparatus.select, budget)
        frames = {part.name: self._read_frame(part, budget) for part in parts}
        return stack_frames(frames, budget).view(NamedFrames)

    def _read_frame(self, part: Part, budget: PixelBudget) -> Array:
        try:
            return read_image(part.data, self.apparatus.select, budget=budget)
        except GaborscopeError as error:
            raise type(error)(f"In the {part.name} frame: {error}") from error


class FewerCopies(HttpToolsProtocol):
    """uvicorn copies each piece of a body twice, which takes a fifteenth of raw frames' time."""

    def on_body(self, body: bytes) -> None:
        cycle: Any = self.cycle
        if not cycle.body:
            cycle.body = b""  # adding to this copies nothing, and nor does handing it over
        elif isinstance(cycle.body, bytes):
            cycle.body = bytearray(cycle.body)
        super().on_body(body)


async def _body(request: Request, length: int, settings: ServiceSettings) -> bytes:
    # Starlette's own limit answers in plain text, which a lab's JSON parser would choke on.
    _check_size(length, settings)
    if 0 < length <= SMALL_BYTES:
        return await request.body()
    # Joining the pieces as that does is quicker, but takes twice the memory. This grows in place.
    body = io.BytesIO()
    async for piece in request.stream():
        _check_size(body.tell() + len(piece), settings)
        body.write(piece)
    return body.getvalue()


def _check_size(size: int, settings: ServiceSettings) -> None:
    if size > settings.max_body_bytes:
        raise TooLargeError(
            f"The body is over the limit of {settings.max_body_bytes:,} bytes. "
            "Send fewer or smaller images, or raise GABORSCOPE_MAX_BODY_BYTES."
        )


_FILE = {"type": "string", "format": "binary"}
_MATRIX = {"type": "array", "items": {"type": "array", "items": {"type": "number"}}}
_KEYS = ("image", "atoms", "light", "dark")

# The routes read their own bodies, so FastAPI cannot work this out.
UPLOAD_SCHEMA = {
    "requestBody": {
        "required": True,
        "description": "One file, or `image`, or `atoms`, `light` and optionally `dark`.",
        "content": {
            "application/octet-stream": {"schema": _FILE},
            "multipart/form-data": {
                "schema": {"type": "object", "properties": dict.fromkeys(_KEYS, _FILE)}
            },
            "application/json": {
                "schema": {"type": "object", "properties": dict.fromkeys(_KEYS, _MATRIX)}
            },
        },
    }
}
