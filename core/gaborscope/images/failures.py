"""Turning whatever a decoder raises into an error of ours."""

from gaborscope.errors import GaborscopeError, TooLargeError, UnreadableImageError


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
