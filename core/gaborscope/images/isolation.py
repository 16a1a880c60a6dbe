"""Decoding in a child process, for libraries that can crash or hang, or that hold the GIL.

A child serves one file after another. Each message is a line of JSON and then raw bytes.

A process pool would not do. multiprocessing runs a script again if it has no `__main__` guard. loky
does not, but both unpickle the replies, which takes twice an image's memory.
"""

import atexit
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO, Any, NamedTuple, cast

import numpy as np

from gaborscope.arrays import Array, ColourImage, with_conditions, with_pixel_aspect
from gaborscope.conditions import Conditions
from gaborscope.errors import (
    AmbiguousImageError,
    NotRunError,
    TooLargeError,
    UnreadableImageError,
    damaged,
)
from gaborscope.images.budget import PixelBudget
from gaborscope.images.frames import NamedFrames

MOST_CHILDREN = 4
PATIENCE_SECONDS = 5.0
# The slowest text takes a third of a second for each megabyte.
TEXT_BYTES_PER_PATIENCE = 4_000_000
PIPE_BYTES = 1 << 20

_ERRORS = {
    kind.__name__: kind
    for kind in (AmbiguousImageError, NotRunError, TooLargeError, UnreadableImageError)
}
_MARKS = {kind.__name__: kind for kind in (np.ndarray, ColourImage, NamedFrames)}
_CHILD_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "HDF5_PLUGIN_PRELOAD": "::",  # HDF5's way to say: load no plugins
    "PYTHONWARNINGS": "ignore",
    # Let glibc keep freed frames for the next file. That saves 3 ms on 2 MB.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
}


class Job(NamedTuple):
    format_name: str
    reader: str
    select: str | None
    length: int
    limit: int
    spent: int
    limit_bytes: float
    reserved_bytes: int
    patience_seconds: float


class Child:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "gaborscope.images.isolated_decoder"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _CHILD_ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(sys.path)},
            start_new_session=True,  # Ctrl-C is for the parent; a child ends with its input
        )
        self.jobs = cast(IO[bytes], self.process.stdin)
        self.replies = cast(IO[bytes], self.process.stdout)
        if sys.platform == "linux":
            import fcntl

            with suppress(OSError):  # wide pipes save 0.6 ms on 2 MB, but may be refused
                for pipe in (self.jobs, self.replies):
                    fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)

    def ask(self, job: Job, data: bytes) -> tuple[dict[str, Any], bytes]:
        send(self.jobs, job._asdict(), data)
        return receive(self.replies)

    def stop(self) -> None:
        self.process.kill()
        with suppress(OSError), self.process:  # closes the pipes and waits
            pass


_idle: list[Child] = []
_places = threading.BoundedSemaphore(MOST_CHILDREN)


def read_isolated(
    format_name: str,
    reader: str,
    data: bytes,
    select: str | None,
    budget: PixelBudget,
    is_text: bool = False,
) -> Array:
    """Run `reader`, a "module:function" of the formats package, in a child process."""
    patience = PATIENCE_SECONDS * (1 + is_text * len(data) / TEXT_BYTES_PER_PATIENCE)
    job = Job(
        format_name,
        reader,
        select,
        len(data),
        budget.limit,
        budget.spent,
        budget.limit_bytes,
        budget.reserved_bytes,
        patience,
    )
    with _places:
        child = _living_child()
        try:
            reply, pixels = child.ask(job, data)
        except (EOFError, OSError) as error:
            child.stop()
            raise damaged(format_name) from error
        if reply.get("retire"):
            child.stop()
        else:
            _idle.append(child)
    if "error" in reply:
        raise _ERRORS[reply["error"]](reply["message"])
    budget.spend(reply["spent"] - job.spent)
    budget.reserve(len(pixels))
    values = np.frombuffer(pixels, reply["dtype"]).reshape(reply["shape"])
    values = with_pixel_aspect(values.view(_MARKS[reply["mark"]]), reply["aspect"])
    return with_conditions(values, Conditions(**reply["conditions"]))


def send(pipe: IO[bytes], fields: dict[str, Any], payload: bytes | memoryview = b"") -> None:
    pipe.write(json.dumps(fields | {"length": len(payload)}).encode() + b"\n")
    pipe.write(payload)
    pipe.flush()


def receive(pipe: IO[bytes]) -> tuple[dict[str, Any], bytes]:
    line = pipe.readline()
    if not line.endswith(b"\n"):
        raise EOFError
    fields = json.loads(line)
    payload = pipe.read(fields["length"])
    if len(payload) < fields["length"]:
        raise EOFError
    return fields, payload


def _living_child() -> Child:
    with suppress(IndexError):
        while (child := _idle.pop()).process.poll() is not None:
            child.stop()
        return child
    return Child()


@atexit.register
def stop_idle_children() -> None:
    while _idle:
        _idle.pop().stop()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)  # two processes cannot share one child
