"""Who may call the service: this machine's own programs, or whoever holds the token."""

import re
from hmac import compare_digest
from ipaddress import ip_address

from pydantic import SecretStr
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from gaborscope.errors import InvalidInputError
from gaborscope_service.errors import refusal
from gaborscope_service.settings import ServiceSettings

# These hold nothing of the lab's, and a browser must load them before it can ask for the token.
_PAGE_PATHS = {"/", "/docs", "/openapi.json"}
_PAGE_FOLDERS = ("/page/", "/static-offline-docs/")

Headers = dict[bytes, bytes]


class Access:
    def __init__(self, app: ASGIApp, token: SecretStr | None) -> None:
        self._app = app
        self._token = token.get_secret_value().encode() if token else None
        self._last_local_host: bytes | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refused = self._refusal(scope) if scope["type"] == "http" else None
        await (refused or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers: Headers = dict(scope["headers"])
        public = is_public(scope["path"]) and scope["method"] in ("GET", "HEAD")
        # A web page can point its own name at 127.0.0.1, but it cannot guess a token.
        if self._token is None and not self._is_local(headers.get(b"host", b"")):
            return refusal(
                403,
                "forbidden",
                "Call the service as localhost or 127.0.0.1. "
                "To reach it by another name, start it with GABORSCOPE_TOKEN set.",
            )
        if _is_from_another_site(headers, public):
            return refusal(
                403,
                "forbidden",
                "Only the service's own page may call it from a browser. "
                "A proxy in front of it must pass the Host header on unchanged.",
            )
        if self._token and not public and not compare_digest(_bearer(headers), self._token):
            return refusal(
                401,
                "unauthorized",
                "Send the service's token in the header `Authorization: Bearer TOKEN`.",
                {"WWW-Authenticate": "Bearer"},
            )
        return None

    def _is_local(self, host: bytes) -> bool:
        # Parsing an address takes longer than all the other checks together.
        if host != self._last_local_host:
            if not is_loopback(re.sub(r":[0-9]*$", "", host.decode("latin-1"))):
                return False
            self._last_local_host = host
        return True


def is_public(path: str) -> bool:
    return path == "/health" or is_page_file(path)


def is_page_file(path: str) -> bool:
    return path in _PAGE_PATHS or path.startswith(_PAGE_FOLDERS)


def _is_from_another_site(headers: Headers, public: bool) -> bool:
    """A browser sends Origin with all but links, pictures and scripts. A link may open the page."""
    if b"origin" in headers:
        return headers[b"origin"].partition(b"://")[2].lower() != headers.get(b"host", b"").lower()
    return not public and headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site")


def _bearer(headers: Headers) -> bytes:
    scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
    return token.strip() if scheme.lower() == b"bearer" else b""


def is_loopback(host: str) -> bool:
    """No name but localhost counts: whoever owns any other can point it anywhere."""
    try:
        return ip_address(host.removeprefix("[").removesuffix("]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_exposure(host: str, settings: ServiceSettings) -> None:
    """Refuse to be reachable from the network without a token."""
    reached_on = settings.published_on or host
    if settings.token is None and not is_loopback(reached_on):
        raise InvalidInputError(
            f"Other machines could reach the service on {reached_on or 'every address'}. "
            "Set GABORSCOPE_TOKEN to a secret that callers must send, or stay on 127.0.0.1."
        )
