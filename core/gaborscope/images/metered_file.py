"""A file in memory that bounds how much a library reads while it lists the contents."""

import io

from gaborscope.errors import TooLargeError


class MeteredFile(io.BytesIO):
    """A library turns a table of contents into objects many times its size, and all at once."""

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
