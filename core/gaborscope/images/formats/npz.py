"""NumPy's .npz: a zip of .npy files."""

from functools import partial
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from numpy.lib.format import read_array

from gaborscope.arrays import Array
from gaborscope.errors import UnreadableImageError
from gaborscope.images.budget import PixelBudget
from gaborscope.images.containers import StoredArray, check_entry_count, read_contents
from gaborscope.images.formats import npy
from gaborscope.images.metered_file import MeteredFile

LONGEST_DIRECTORY = 1 << 20


def read(data: bytes, select: str | None, budget: PixelBudget) -> Array:
    file = MeteredFile(data, LONGEST_DIRECTORY)
    with ZipFile(file) as archive:
        file.stop_metering()
        members = [member for member in archive.infolist() if member.filename.endswith(".npy")]
        check_entry_count(len(members))
        if not members:
            raise UnreadableImageError(
                "The file is a zip archive with no .npy array in it. Send the image itself; "
                "save a spreadsheet as CSV."
            )
        contents = {
            member.filename.removesuffix(".npy"): StoredArray(
                header.shape, partial(_load, archive, member, header, budget)
            )
            for member in members
            if (header := _header(archive, member)).holds_numbers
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


def _load(archive: ZipFile, member: ZipInfo, header: npy.Header, budget: PixelBudget) -> Array:
    budget.reserve(header.file_length)
    with archive.open(member) as stream:
        values = read_array(stream, allow_pickle=False)
        # zipfile compares the checksum only at a member's end.
        if stream.read(1):
            raise ValueError("the member is longer than its array")
    return values
