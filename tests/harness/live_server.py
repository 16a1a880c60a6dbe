"""A real `gaborscope serve` on a free loopback port, for benchmarks and tests."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen
    port: int
    seconds_to_ready: float

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


@contextmanager
def serving(*options: str, **environment: str) -> Iterator[Server]:
    """Start the service with these command-line options and variables, and stop it afterwards."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "gaborscope_cli", "serve", "--port", str(port), *options]
    start = time.perf_counter()
    with subprocess.Popen(command, env=os.environ | environment) as process:
        try:
            while not _answers(port):
                if process.poll() is not None or time.perf_counter() - start > 120:
                    raise RuntimeError("The service did not start.")
                time.sleep(0.02)
            yield Server(process, port, time.perf_counter() - start)
        finally:
            process.terminate()


def _answers(port: int) -> bool:
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()
