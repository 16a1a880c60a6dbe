"""The limits on what one request may decode."""

import io
import math

from gaborscope.errors import TooLargeError

MOST_ENTRIES = 4096


class PixelBudget:
    """The pixels that may still be decoded, and the memory that they may take.

    The parts of one request share a budget. Pixels alone do not bound memory: one takes from
    1 byte to about 50, by its type and its format.
    """

    def __init__(self, limit: int, limit_bytes: float = math.inf) -> None:
        self.limit, self.limit_bytes = limit, limit_bytes
        self.spent = 0
        self.reserved_bytes = 0
        self.text_bytes = 0

    def require(self, pixels: int) -> None:
        """Refuse a size that does not fit. Alone, this guards memory that is soon freed."""
        if self.spent + pixels > self.limit:
            raise TooLargeError(
                f"Decoding this takes more than the limit of {self.limit:,} pixels. "
                "Send fewer or smaller images, or raise GABORSCOPE_MAX_PIXELS."
            )

    def spend(self, pixels: int) -> None:
        """Count an array's declared size, before its memory is taken."""
        self.require(pixels)
        self.spent += max(pixels, 0)  # a damaged header must not earn a refund

    def reserve(self, size_bytes: int) -> None:
        """Count the memory that the next step takes, with the copies that it makes."""
        if self.reserved_bytes + size_bytes > self.limit_bytes:
            raise TooLargeError(
                f"Decoding this takes more than the limit of {self.limit_bytes:,.0f} bytes of "
                "memory. Send fewer or smaller images, or send them as .npy, or raise "
                "GABORSCOPE_MAX_DECODING_BYTES."
            )
        self.reserved_bytes += max(size_bytes, 0)


def check_entry_count(count: int) -> None:
    """Bound the time spent on listing a file, which no count of pixels would."""
    if count > MOST_ENTRIES:
        raise TooLargeError(
            f"The file holds more than {MOST_ENTRIES} pages, arrays or other entries. "
            "Save the shot in a file of its own."
        )


class MeteredFile(io.BytesIO):
    """A file in memory that bounds how much a library reads while it lists the contents.

    A library turns a table of contents into objects many times its size, and all at once.
    """

    def __init__(self, data: bytes, allowance: int) -> None:
        super().__init__(data)
        self._length = len(data)
        self._allowance: int | None = allowance

    def read(self, size: int | None = -1, /) -> bytes:
        if self._allowance is not None:
            rest = max(self._length - self.tell(), 0)
            self._allowance -= rest if size is None or size < 0 else min(size, rest)
            self._check()
        return super().read(size)

    def stop_metering(self) -> None:
        self._check()  # again, in case the library caught the error and went on
        self._allowance = None

    def _check(self) -> None:
        if self._allowance is not None and self._allowance < 0:
            raise TooLargeError(
                "The file's table of contents is too long. Save the shot in a file of its own."
            )
