"""What needs a person's attention. It is worked out when asked for, never during a shot."""

import shutil
from collections.abc import Iterator
from contextlib import suppress

from gaborscope.errors import GaborscopeError
from gaborscope_service.answering import Service
from gaborscope_service.log.drift import Drift, measure_drift

_LITTLE_ROOM_BYTES = 100_000_000


def current_warnings(service: Service) -> list[str]:
    return [*_log_warnings(service), *_model_warnings(service), *_apparatus_warnings(service)]


def current_drifts(service: Service) -> Iterator[Drift]:
    """A broken log or model is reported by /health, and must not take the other metrics along."""
    for name in service.store.names() if service.settings.log else ():
        with suppress(GaborscopeError):
            yield measure_drift(service.log, service.store.get(name))


def _log_warnings(service: Service) -> Iterator[str]:
    if service.writer.fault:
        yield service.writer.fault
    # Each worker knows only of its own failed writes, but all of them can see the disk.
    with suppress(OSError):
        free = shutil.disk_usage(service.settings.home).free
        if service.settings.log and free < _LITTLE_ROOM_BYTES:
            yield f"The log's disk has {free / 1e6:.0f} MB left. Logging stops when it is full."


def _apparatus_warnings(service: Service) -> Iterator[str]:
    for name in service.apparatus_folder.names():
        try:
            service.apparatus_folder.named(name)
        except GaborscopeError as error:
            yield str(error)


def _model_warnings(service: Service) -> Iterator[str]:
    for name in service.store.names():
        try:
            yield from service.store.resolve(name).warnings
        except GaborscopeError as error:
            yield str(error)
