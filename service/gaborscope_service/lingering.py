"""Letting a refused caller finish sending, so that it gets to read why it was refused.

Clients such as urllib send the whole body before they read, on a connection that closes with the
reply. If it closes first, they report a broken pipe.
"""

import asyncio
from contextlib import suppress
from http import HTTPStatus

from starlette.types import ASGIApp, Message, Receive, Scope, Send


class Lingering:
    """Sends a refusal at once, and then discards the rest of the body for at most `seconds`."""

    def __init__(self, app: ASGIApp, seconds: float) -> None:
        self._app, self._seconds = app, seconds

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        unread, lingers = True, False

        async def note_end_of_body() -> Message:
            nonlocal unread
            message = await receive()
            unread = message.get("more_body", False)
            return message

        async def keep_refusal_open(message: Message) -> None:
            nonlocal lingers
            if message["type"] == "http.response.start":
                # A body that has timed out has had its time.
                code = message["status"]
                lingers = unread and code >= 400 and code != HTTPStatus.REQUEST_TIMEOUT
            elif lingers:
                message = {**message, "more_body": True}
            await send(message)

        await self._app(scope, note_end_of_body, keep_refusal_open)
        if lingers:
            with suppress(TimeoutError):
                async with asyncio.timeout(self._seconds):
                    while unread:
                        await note_end_of_body()
            await send({"type": "http.response.body"})
