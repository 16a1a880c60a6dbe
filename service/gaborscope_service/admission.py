"""How much a worker takes on at once: so many requests, so many bytes, and for so long."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gaborscope_service.errors import refusal
from gaborscope_service.settings import ServiceSettings

# Shots arrive by POST. Any other body is a few words of JSON.
_SMALL_BODY_BYTES = 4096
_LARGEST_BODIES_AT_ONCE = 4
# Of the largest body, so 2 MiB by default: a crop or 3 x 488 x 648 frames get past large uploads.
_ALWAYS_TAKEN_SHARE = 1 / 32
_BUSY = "The service has too many requests in hand. Try again in a second."
_RETRY = {"Retry-After": "1"}


def busy() -> HTTPException:
    return HTTPException(503, _BUSY, _RETRY)


class _StalledReader(Exception):
    """The caller has stopped reading a long reply."""


class Admission:
    """Everything here runs on the event loop, so the counts need no lock."""

    def __init__(self, app: ASGIApp, settings: ServiceSettings) -> None:
        self._app, self.settings = app, settings
        self.requests = 0
        self.free_bytes = _LARGEST_BODIES_AT_ONCE * settings.max_body_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"] == "/health":
            await self._app(scope, receive, send)
        elif self.requests >= self.settings.max_requests:
            await refusal(503, "service_unavailable", _BUSY, _RETRY)(scope, receive, send)
        else:
            exchange = _Exchange(self, scope, receive, send)
            self.requests += 1
            try:
                with suppress(_StalledReader):
                    await self._app(scope, exchange.receive, exchange.send)
            finally:
                self.requests -= 1
                self.free_bytes += exchange.received_bytes


class _Exchange:
    """One request's traffic, held to the limits."""

    def __init__(self, admission: Admission, scope: Scope, receive: Receive, send: Send) -> None:
        self._admission, self._receive, self._send = admission, receive, send
        self._seconds = admission.settings.upload_seconds
        self._deadline: float | None = asyncio.get_running_loop().time() + self._seconds
        self._is_upload = scope["method"] == "POST"
        self.received_bytes = 0

    async def receive(self) -> Message:
        try:
            async with asyncio.timeout_at(self._deadline):
                message = await self._receive()
        except TimeoutError:
            raise HTTPException(
                408,
                f"The body did not arrive within {self._seconds:g} seconds. "
                "Send it faster, or raise GABORSCOPE_UPLOAD_SECONDS.",
                {"Connection": "close"},
            ) from None
        if not message.get("more_body"):
            self._deadline = None  # a long reply goes on listening for the caller to leave
        self._count(len(message.get("body", b"")))
        return message

    async def send(self, message: Message) -> None:
        if not message.get("more_body"):
            return await self._send(message)
        try:
            async with asyncio.timeout(self._seconds):
                await self._send(message)
        except TimeoutError:
            raise _StalledReader from None

    def _count(self, size: int) -> None:
        self.received_bytes += size
        self._admission.free_bytes -= size
        if not self._is_upload and self.received_bytes > _SMALL_BODY_BYTES:
            raise HTTPException(413, f"This route takes at most {_SMALL_BODY_BYTES} bytes.")
        # An upload past its own limit is about to be told so, which is of more use than "retry".
        largest = self._admission.settings.max_body_bytes
        can_be_refused = largest * _ALWAYS_TAKEN_SHARE < self.received_bytes <= largest
        if size and self._admission.free_bytes < 0 and can_be_refused:
            raise busy()


class Turns:
    """One request at a time. A worker has two such queues, and each gets a third of its places."""

    def __init__(self, settings: ServiceSettings) -> None:
        self._free_places = max(settings.max_requests // 3, 1)
        self._turn = asyncio.Lock()

    @asynccontextmanager
    async def take(self, caller: Request | None = None) -> AsyncIterator[None]:
        """If `caller` is given, the turn is given up once it has left. Read its body first."""
        # This first look also resumes reading, without which the server would not see it leave.
        await _check_present(caller)
        if not self._free_places:
            raise busy()
        self._free_places -= 1
        try:
            async with self._turn:
                await _check_present(caller)
                yield
        finally:
            self._free_places += 1


async def _check_present(caller: Request | None) -> None:
    if caller is not None and await caller.is_disconnected():
        raise ClientDisconnect
