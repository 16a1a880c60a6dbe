"""Which addresses only this machine can reach."""

from ipaddress import ip_address

from gaborscope.errors import InvalidInputError
from gaborscope_service.settings import ServiceSettings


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
