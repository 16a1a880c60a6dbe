"""NumPy's .npz: a zip of .npy files."""

import io
from functools import partial
from zipfile import ZipFile, ZipInfo

from gaborscope.arrays import Array
from gaborscope.images.budget import PixelBudget
from gaborscope.images.containers import StoredArray, check_entry_count, read_contents
from gaborscope.images.formats import npy


def read(data: bytes, select: str | None, budget: PixelBudget) -> Array:
    with ZipFile(io.BytesIO(data)) as archive:
        check_entry_count(len(archive.infolist()))
        contents = {}
        for member in archive.infolist():
            if member.filename.endswith(".npy"):
                with archive.open(member) as stream:
                    header = npy.read_header(stream.read(npy.LONGEST_HEADER))
                if header.holds_numbers:
                    load = partial(_load, archive, member, header)
                    contents[member.filename.removesuffix(".npy")] = StoredArray(header.shape, load)
        return read_contents(contents, select, budget)


def _load(archive: ZipFile, member: ZipInfo, header: npy.Header) -> Array:
    with archive.open(member) as stream:
        return header.view(stream.read(header.file_length))
