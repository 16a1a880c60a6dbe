"""A queue for slow work, so that those who wait for it never crowd out an ordinary shot."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.requests import ClientDisconnect, Request

from gaborscope_service.admission import busy
from gaborscope_service.settings import ServiceSettings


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
