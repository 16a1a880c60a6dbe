"""The child process of `isolation`: it decodes files under limits on time and memory."""

import faulthandler
import logging
import os
import pkgutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np

from gaborscope.arrays import Array, ColourImage, conditions_of, pixel_aspect
from gaborscope.errors import explained
from gaborscope.images.budget import PixelBudget
from gaborscope.images.frames import NamedFrames
from gaborscope.images.isolation import Job, receive, send

SPARE_BYTES = 256 << 20  # for a library's own needs
BYTES_PER_PIXEL = 32  # eight-byte values, in the few copies that decoding and stacking make
FIRST_GRANT_PIXELS = 2_000_000  # enough for most cameras' frames, so that the limits are set once
PIXELS_PER_PATIENCE = 10_000_000


class EnforcedBudget(PixelBudget):
    """Grants memory and time for the pixels that a file declares, and little beyond them.

    That stops what no header shows, such as a small chunk that inflates without end.
    """

    def __init__(self, job: Job) -> None:
        super().__init__(job.limit, job.limit_bytes)
        self.spent = job.spent
        self.reserved_bytes = self._inherited_bytes = job.reserved_bytes + job.length
        self._job = job
        self._base_bytes = _bytes_in_use()
        self._granted = 0
        self._grant(FIRST_GRANT_PIXELS)

    def require(self, pixels: int) -> None:
        super().require(pixels)
        needed = self.spent - self._job.spent + pixels
        if needed > self._granted:
            self._grant(needed)

    def reserve(self, size_bytes: int) -> None:
        super().reserve(size_bytes)
        self._cap()

    def reserve_reply(self, size_bytes: int) -> None:
        """The reader's memory is free again. The reply takes its own here and in the parent."""
        self.reserved_bytes = self._inherited_bytes
        self.reserve(2 * size_bytes)

    def _cap(self) -> None:
        reserved = self.reserved_bytes - self._inherited_bytes
        declared = 2 * self._job.length + self._granted * BYTES_PER_PIXEL + reserved
        allowed = max(self.limit_bytes - self._inherited_bytes, SPARE_BYTES)
        _cap_memory(self._base_bytes + int(min(SPARE_BYTES + declared, allowed)))

    def _grant(self, pixels: int) -> None:
        self._granted = pixels
        self._cap()
        seconds = self._job.patience_seconds * max(1, pixels / PIXELS_PER_PATIENCE)
        # This watchdog needs no interpreter lock, so it also ends a loop inside a C library.
        faulthandler.dump_traceback_later(seconds, exit=True, file=sys.stdout)

    def lift(self) -> None:
        faulthandler.cancel_dump_traceback_later()
        _cap_memory(None)


def _bytes_in_use() -> int:
    if sys.platform != "linux":
        return 0
    return int(Path("/proc/self/statm").read_bytes().split()[0]) * os.sysconf("SC_PAGE_SIZE")


def _cap_memory(size: int | None) -> None:
    if sys.platform == "linux":
        import resource

        _, ceiling = resource.getrlimit(resource.RLIMIT_AS)
        with suppress(ValueError):  # the system's own ceiling is lower
            resource.setrlimit(resource.RLIMIT_AS, (size or ceiling, ceiling))


def _serve(replies: IO[bytes]) -> None:
    fields, data = receive(sys.stdin.buffer)
    job = Job(**fields)
    read = pkgutil.resolve_name(f"gaborscope.images.formats.{job.reader}")
    budget = EnforcedBudget(job)
    try:
        values: Array = read(data, job.select, budget)
        budget.reserve_reply(values.nbytes)
        mark = type(values).__name__ if isinstance(values, ColourImage | NamedFrames) else "ndarray"
        aspect, conditions = pixel_aspect(values), conditions_of(values)
        values = np.ascontiguousarray(values)
    except Exception as error:
        ours = explained(error, job.format_name)
        retire = isinstance(error, MemoryError)  # the library may not give that memory back
        send(replies, {"error": type(ours).__name__, "message": str(ours), "retire": retire})
        return
    finally:
        budget.lift()
    fields = {
        "dtype": values.dtype.str,
        "shape": values.shape,
        "mark": mark,
        "aspect": aspect,
        "conditions": vars(conditions),
        "spent": budget.spent,
    }
    send(replies, fields, values.ravel().view(np.uint8).data)


def main() -> None:
    logging.disable()  # decoders log every oddity of a file, and the reply says what matters
    # Replies get a descriptor of their own, so that nothing a library prints can garble them.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    with suppress(EOFError, BrokenPipeError):
        while True:
            _serve(replies)


if __name__ == "__main__":
    main()
