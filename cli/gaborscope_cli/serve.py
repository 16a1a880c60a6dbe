"""`gaborscope serve`."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Annotated

from typer import Option


def serve(
    host: Annotated[
        str, Option(help="The address to listen on. Any but this machine's own needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535)] = 8000,
    workers: Annotated[int, Option(min=1, help="Processes that answer requests.")] = 1,
    watch: Annotated[
        Path | None,
        Option(file_okay=False, readable=False, help="Also answer each shot saved in this folder."),
    ] = None,
) -> None:
    """Answer shots over HTTP. If GABORSCOPE_TOKEN is set, callers must send it."""
    import uvicorn

    from gaborscope_service.access import check_exposure
    from gaborscope_service.log.database import LogUnavailableError, log_path, opened
    from gaborscope_service.settings import ServiceSettings

    if watch:
        os.environ["GABORSCOPE_WATCH"] = str(watch)  # each worker reads its own settings
    settings = ServiceSettings()
    check_exposure(host, settings)
    if settings.log:
        # Workers that all create, migrate or recover the log at once would find it locked.
        with suppress(LogUnavailableError), opened(log_path(settings.home)):
            pass
    with _shared_metrics() if workers > 1 else nullcontext():
        uvicorn.run(
            "gaborscope_service.app:create_app",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            http="gaborscope_service.uploads:FewerCopies",
            ws="none",
            # The usual 5 s is a common time between shots, which would meet a closing connection.
            timeout_keep_alive=300,
            # On a busy machine, a worker's imports take longer than the usual 5 s.
            timeout_worker_healthcheck=30,
            timeout_graceful_shutdown=round(settings.upload_seconds) + 10,
        )


@contextmanager
def _shared_metrics() -> Iterator[None]:
    """Give the workers an empty folder to count in."""
    # They map its files into memory, and on a full disk a write to such a map kills the process.
    in_memory = "/dev/shm" if Path("/dev/shm").is_dir() else None
    with tempfile.TemporaryDirectory(prefix="gaborscope-metrics-", dir=in_memory) as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        yield
