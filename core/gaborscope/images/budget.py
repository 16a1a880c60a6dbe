"""The limits on what one request may decode."""

import math

from gaborscope.errors import TooLargeError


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
