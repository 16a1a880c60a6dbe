"""How a shot turned out."""

from enum import StrEnum


class Status(StrEnum):
    OK = "ok"
    SEVERAL = "several"
    NO_EXCITATION = "no_excitation"
    NO_ATOMS = "no_atoms"
    NO_LIGHT = "no_light"
    SWAPPED_FRAMES = "swapped_frames"
    SATURATED = "saturated"
    CLIPPED = "clipped"
    MISSING_PIXELS = "missing_pixels"
    UNFAMILIAR = "unfamiliar"
    UNREADABLE = "unreadable"  # only for one file among several


class FailedShot(Exception):
    """Ends the work on a shot early. It becomes an answer, and never reaches the caller."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status
