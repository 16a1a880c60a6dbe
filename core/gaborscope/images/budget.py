"""The limit on what one request may decode."""

from gaborscope.errors import TooLargeError


class PixelBudget:
    """The pixels that may still be decoded. The parts of one request share a budget."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.spent = 0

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
