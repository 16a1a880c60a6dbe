"""HDF5, and MATLAB's v7.3, which is HDF5 with the axes reversed. This runs in a child process."""

import io
import math
from functools import partial

import h5py
import numpy as np
from h5py import h5d, h5l, h5o, h5z

from gaborscope.arrays import Array, with_conditions
from gaborscope.errors import TooLargeError, UnreadableImageError
from gaborscope.images.budget import MOST_ENTRIES, PixelBudget, check_entry_count
from gaborscope.images.containers import StoredArray, frame_role, read_contents
from gaborscope.images.formats.labscript import check_has_run, conditions_in

MOST_CHUNKS = 50_000  # the library takes kilobytes for each, however small
_BUILT_IN_FILTERS = {
    h5z.FILTER_DEFLATE,
    h5z.FILTER_SHUFFLE,
    h5z.FILTER_FLETCHER32,
    h5z.FILTER_SZIP,
    h5z.FILTER_NBIT,
    h5z.FILTER_SCALEOFFSET,
    h5z.FILTER_LZF,
}
_NUMBER_CLASSES = (h5py.h5t.INTEGER, h5py.h5t.FLOAT, h5py.h5t.ENUM)


def read(data: bytes, select: str | None, budget: PixelBudget) -> Array:
    with h5py.File(io.BytesIO(data), "r") as file:
        contents = {
            path: StoredArray(_shape(dataset), partial(_load, dataset, budget))
            for path, dataset in _datasets(file).items()
        }
        check_has_run(file, contents)
        return with_conditions(read_contents(contents, select, budget), conditions_in(file))


def read_matlab(data: bytes, select: str | None, budget: PixelBudget) -> Array:
    with h5py.File(io.BytesIO(data), "r") as file:
        contents = {}
        for path, dataset in _datasets(file).items():
            attributes = h5py.Dataset(dataset).attrs
            if path.startswith("#") or attributes.get("MATLAB_class") in (b"char", "char"):
                continue  # MATLAB's own bookkeeping, or text
            if attributes.get("MATLAB_empty"):
                contents[path] = StoredArray.of(np.empty((0, 0)))
            else:
                load = partial(_load_transposed, dataset, budget)
                contents[path] = StoredArray(_shape(dataset)[::-1], load)
        return read_contents(contents, select, budget)


def _datasets(file: h5py.File) -> dict[str, h5d.DatasetID]:
    """Open every data set of numbers, having made sure that none leads to another file."""
    datasets = {}
    for path, is_alias in _links(file):
        name = path.decode(errors="replace")
        # An alias would list an image twice, so it counts only where it names a frame.
        if is_alias and not (frame_role(name) and path in file):
            continue
        member = h5o.open(file.id, path)
        if not isinstance(member, h5d.DatasetID):
            continue
        storage = member.get_create_plist()
        if storage.get_layout() == h5d.VIRTUAL:
            raise _points_outside("a virtual data set")
        if storage.get_external_count():
            raise _points_outside("external storage")
        if member.get_type().get_class() in _NUMBER_CLASSES:
            datasets[name] = member
    return datasets


def _links(file: h5py.File) -> list[tuple[bytes, bool]]:
    """Return each link's path, and whether it is a soft link. None is followed yet."""
    kinds: dict[bytes, int] = {}

    def note(path: bytes, link: h5l.LinkInfo) -> bool | None:
        kinds[path] = link.type
        return len(kinds) > MOST_ENTRIES or None  # anything but None ends the visit

    file.id.links.visit(note, info=True)
    check_entry_count(len(kinds))
    if not set(kinds.values()) <= {h5l.TYPE_HARD, h5l.TYPE_SOFT}:
        raise _points_outside("an external link")
    return [(path, kind == h5l.TYPE_SOFT) for path, kind in kinds.items()]


def _points_outside(feature: str) -> UnreadableImageError:
    return UnreadableImageError(
        f"The HDF5 file uses {feature}, which points to other files. "
        "Copy the frames themselves into one file."
    )


def _shape(dataset: h5d.DatasetID) -> tuple[int, ...]:
    shape: tuple[int, ...] | None = dataset.shape
    return (0,) if shape is None else shape


def _load(dataset: h5d.DatasetID, budget: PixelBudget) -> Array:
    storage = dataset.get_create_plist()
    filters = {storage.get_filter(index)[0] for index in range(storage.get_nfilters())}
    if not filters <= _BUILT_IN_FILTERS:
        raise UnreadableImageError(
            "The HDF5 data set needs a filter plugin. Save it with gzip, lzf or no compression."
        )
    shape = _shape(dataset)
    if storage.get_layout() == h5d.CHUNKED:
        _check_chunks(shape, storage.get_chunk(), budget)
    if dataset.get_storage_size() == 0:
        return np.empty((0, 0))  # created, but never written
    budget.reserve(math.prod(shape) * dataset.dtype.itemsize)
    values = np.empty(shape, dataset.dtype.newbyteorder("="))
    dataset.read(h5py.h5s.ALL, h5py.h5s.ALL, values)
    return values


def _check_chunks(shape: tuple[int, ...], chunk: tuple[int, ...], budget: PixelBudget) -> None:
    count = math.prod(math.ceil(side / step) for side, step in zip(shape, chunk, strict=True))
    if count > MOST_CHUNKS:
        raise TooLargeError(
            f"The HDF5 data set has more than {MOST_CHUNKS:,} chunks. Use larger ones."
        )
    # A chunk is decoded whole, however little of it lies inside the array.
    budget.require(count * math.prod(chunk) - math.prod(shape))


def _load_transposed(dataset: h5d.DatasetID, budget: PixelBudget) -> Array:
    return _load(dataset, budget).T
