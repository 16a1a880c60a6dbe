"""Reading an arrival's shots, and telling them from those that its files held before."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Self

import numpy as np

from gaborscope.apparatus import Apparatus
from gaborscope.arrays import Array
from gaborscope.errors import GaborscopeError, TooLargeError
from gaborscope.images.budget import PixelBudget
from gaborscope.images.files import read_grouped
from gaborscope.images.shot import Shot, shots_in
from gaborscope_service.log.watched import Content
from gaborscope_service.settings import ServiceSettings
from gaborscope_service.watching.arrivals import Arrival


@dataclass(frozen=True)
class Decoded:
    """Only the stored values count, so that a touch or added metadata make no new shot."""

    values: Array
    shots: list[Shot]

    @classmethod
    def of(cls, arrival: Arrival, apparatus: Apparatus, settings: ServiceSettings) -> Self:
        """Each file is read whole and closed at once, and no lock is taken on it."""
        size = sum(stamp.size for stamp in arrival.stamps.values())
        if size > settings.max_body_bytes:
            raise TooLargeError(
                f"The shot takes more than the limit of {settings.max_body_bytes:,} bytes. "
                "Save smaller files, or raise GABORSCOPE_MAX_BODY_BYTES."
            )
        budget = PixelBudget(settings.max_pixels, settings.max_decoding_bytes)
        budget.reserve(size)
        values = read_grouped(arrival.path, arrival.frames, apparatus.select, budget)
        shots = list(islice(shots_in(values, apparatus), settings.max_batch + 1))
        if len(shots) > settings.max_batch:
            raise TooLargeError(
                f"The file has more shots than the limit of {settings.max_batch}. "
                "Save fewer in a file, or raise GABORSCOPE_MAX_BATCH."
            )
        return cls(values, shots)

    @cached_property
    def content(self) -> Content:
        """Closing zeros may be space that is yet to be filled, and the last number may be cut."""
        is_written = self._flat[::-1] != 0
        length = self._flat.size - int(is_written.argmax()) - 1 if is_written.any() else 0
        return Content(length, self._digest(length), self._flat.size // len(self.shots))

    def continues(self, earlier: Content) -> bool:
        """Tell whether the earlier content was the beginning of this one."""
        return self._digest(earlier.length) == earlier.digest

    @cached_property
    def _flat(self) -> Array:
        return np.asarray(self.values).ravel()

    def _digest(self, length: int) -> bytes:
        return hashlib.sha256(self._flat[:length].data).digest()[:16]


Found = Decoded | GaborscopeError
