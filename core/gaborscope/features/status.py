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


# Any other shot failed, or is unfamiliar.
MEASURED = Status.OK, Status.SEVERAL, Status.NO_EXCITATION


class FailedShot(Exception):
    """Ends the work on a shot early. It becomes an answer, and never reaches the caller."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status


def status_of_count(count: int) -> tuple[Status, str]:
    """Return the status and the message for a cloud with so many excitations."""
    if count == 0:
        return Status.NO_EXCITATION, (
            "The cloud has no dip that is more likely real than not. Its explanation says why. "
            "If you expected one, check the imprinting pulse and the hold time."
        )
    if count > 1:
        return Status.SEVERAL, f"The cloud holds {count} excitations. Each is in `excitations`."
    return Status.OK, ""
