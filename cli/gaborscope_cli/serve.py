"""`gaborscope serve`."""

from typing import Annotated

from typer import Option


def serve(
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535)] = 8000,
    workers: Annotated[int, Option(min=1, help="Processes that answer requests.")] = 1,
) -> None:
    """Answer shots over HTTP."""
    import uvicorn

    uvicorn.run(
        "gaborscope_service.app:create_app",
        factory=True,
        host=host,
        port=port,
        workers=workers,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws="none",
    )
