"""NumPy's .npz: a zip of .npy files."""

import struct
from functools import partial
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

import imagecodecs
import numpy as np

from gaborscope.arrays import Array
from gaborscope.errors import UnreadableImageError
from gaborscope.images.budget import MeteredFile, PixelBudget, check_entry_count
from gaborscope.images.containers import StoredArray, read_contents
from gaborscope.images.formats import npy

LONGEST_DIRECTORY = 1 << 20
_LOCAL_HEADER = struct.Struct("<26xHH")


def read(data: bytes, select: str | None, budget: PixelBudget) -> Array:
    file = MeteredFile(data, LONGEST_DIRECTORY)
    with ZipFile(file) as archive:
        file.stop_metering()
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        check_entry_count(len(members))
        headers = {member: _header(archive, member) for member in members}
    if not members:
        raise UnreadableImageError(
            "The file is a zip archive with no .npy array in it. Send the image itself; "
            "save a spreadsheet as CSV."
        )
    contents = {
        member.filename.removesuffix(".npy"): StoredArray(
            header.shape, partial(_load, data, member, header, budget)
        )
        for member, header in headers.items()
        if header.holds_numbers
    }
    return read_contents(contents, select, budget)


def _header(archive: ZipFile, member: ZipInfo) -> npy.Header:
    # zipfile puts no bound on what the other methods inflate to.
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise UnreadableImageError(
            "The archive's compression is not NumPy's. Save it with numpy.savez_compressed."
        )
    with archive.open(member) as stream:
        return npy.read_header(stream.read(npy.LONGEST_HEADER))


def _load(data: bytes, member: ZipInfo, header: npy.Header, budget: PixelBudget) -> Array:
    """Decode a member in place. Through zipfile, deflated frames take 8 ms in place of 4."""
    name_and_extra = sum(_LOCAL_HEADER.unpack_from(data, member.header_offset))
    start = member.header_offset + _LOCAL_HEADER.size + name_and_extra
    stored = memoryview(data)[start : start + member.compress_size]
    if member.compress_type == ZIP_DEFLATED:
        budget.reserve(header.file_length)
        # numpy asks for huge pages. Freeing 800 MB of small ones would hold the GIL for 50 ms.
        inflated = np.empty(header.file_length, np.uint8)
        stored = memoryview(imagecodecs.deflate_decode(stored, raw=True, out=inflated))
    if imagecodecs.deflate_crc32(stored) != member.CRC:
        raise ValueError("wrong checksum")
    return header.view(stored)
