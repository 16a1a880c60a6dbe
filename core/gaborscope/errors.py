"""The errors that a user can cause. Each message says what to change."""

from collections.abc import Mapping, Sequence
from typing import Any


class GaborscopeError(Exception):
    """The base of our errors. `code` is the `status` of the reply that reports one."""

    code = "error"


class UnreadableImageError(GaborscopeError):
    """The bytes or the array are not a shot."""

    code = "unreadable"


class NotRunError(UnreadableImageError):
    """The file is to hold a shot that has not been taken yet."""


class AmbiguousImageError(GaborscopeError):
    """The file can be read in more than one way."""

    code = "ambiguous"


class TooLargeError(GaborscopeError):
    code = "too_large"


class InvalidInputError(GaborscopeError):
    """An option, a recipe or a data set cannot be used as given."""

    code = "invalid"


class NotFoundError(GaborscopeError):
    """No model or logged shot has that name."""

    code = "not_found"


class DamagedArtifactError(GaborscopeError):
    code = "damaged_model"


def first_fault(errors: Sequence[Mapping[str, Any]]) -> str:
    """Word the first of pydantic's errors. Its own text would echo the whole input."""
    place = ".".join(str(part) for part in errors[0]["loc"])[:100]
    return f"`{place}`: {errors[0]['msg'].removeprefix('Value error, ').rstrip('.')}."


def damaged(format_name: str) -> UnreadableImageError:
    return UnreadableImageError(
        f"The {format_name} file is damaged or cut off. Save it again and send all of it."
    )


def unknown_format() -> UnreadableImageError:
    return UnreadableImageError(
        "The file is in no known format. Send TIFF, PNG, FITS, PGM, BMP, JPEG, .npy, .npz, .sif, "
        ".spe, MATLAB, HDF5, JSON, a flattened array with its sizes first, or text in UTF-8."
    )


def explained(error: Exception, format_name: str) -> GaborscopeError:
    """Decoders raise every kind of error on a damaged file, in words that may quote it."""
    if isinstance(error, GaborscopeError):
        return error
    if isinstance(error, MemoryError):
        return TooLargeError(
            f"The {format_name} file takes too much memory to decode. "
            "Save the shot in a file of its own."
        )
    return damaged(format_name)
