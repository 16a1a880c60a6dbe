import io
import re
import struct
import sys
import tracemalloc
import zipfile
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
import tifffile

from gaborscope.errors import GaborscopeError, TooLargeError
from gaborscope.images import isolation
from gaborscope.images.budget import PixelBudget
from gaborscope.images.reading import read_image

HUGE = 60_000


@pytest.fixture(scope="module")
def deflated_zeros():
    """A zlib stream of 1 MB that inflates to 1 GB."""
    packer = zlib.compressobj()
    first, further = (
        packer.compress(bytes(1 << 20)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "12"
    )
    return first + further * 1023


def assert_refused_in_little_memory(data, error=TooLargeError):
    tracemalloc.start()
    try:
        with pytest.raises(error):
            read_image(data)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 50e6


def with_tags(tiff, **values):
    stream = io.BytesIO(tiff)
    with tifffile.TiffFile(stream) as file:
        for name, value in values.items():
            file.pages[0].tags[name].overwrite(value)
    return stream.getvalue()


def test_each_format_spends_its_pixels_from_a_shared_budget(write_any, image):
    data, budget = write_any(image[:16, :16]), PixelBudget(2 * 256 + 100)
    read_image(data, budget=budget)
    read_image(data, budget=budget)
    assert budget.spent == 2 * 256
    with pytest.raises(TooLargeError, match="612 pixels"):
        read_image(data, budget=budget)


def test_the_default_limit_is_a_setting(writers, image, monkeypatch):
    monkeypatch.setenv("GABORSCOPE_MAX_PIXELS", str(image.size - 1))
    with pytest.raises(TooLargeError, match="GABORSCOPE_MAX_PIXELS"):
        read_image(writers["npy"](image))


@pytest.mark.parametrize(
    ("kind", "honest", "declared"),
    [
        ("npy", b"(20, 27), }      ", b"(60000, 60000), }"),
        ("png", struct.pack(">II", 27, 20), struct.pack(">II", HUGE, HUGE)),
        ("jpeg", struct.pack(">HH", 20, 27), struct.pack(">HH", HUGE, HUGE)),
        ("bmp", struct.pack("<II", 27, 20), struct.pack("<II", HUGE, HUGE)),
        ("pgm", b"27 20", b"60000 60000"),
        ("fits", b"        27", b"2000000000"),
        ("fits_rice", b"ZNAXIS2 =                   20", b"ZNAXIS2 =           2000000000"),
        ("matlab", struct.pack("<II", 20, 27), struct.pack("<II", HUGE, HUGE)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_small_file_that_declares_a_huge_image_is_refused(writers, image, kind, honest, declared):
    assert_refused_in_little_memory(writers[kind](image).replace(honest, declared, 1))


def test_a_tiff_that_declares_a_huge_page_or_tile_is_refused(writers, image):
    page = with_tags(writers["tiff"](image), ImageWidth=HUGE, ImageLength=HUGE)
    assert_refused_in_little_memory(page)
    tile = with_tags(writers["tiff_tiled"](image), TileWidth=HUGE, TileLength=HUGE)
    assert_refused_in_little_memory(tile)


def test_a_tiff_strip_cannot_inflate_past_its_size(writers, image, deflated_zeros):
    tiff = writers["tiff_with"](image, compression="zlib")
    tiff = with_tags(tiff, StripOffsets=len(tiff), StripByteCounts=len(deflated_zeros))
    assert_refused_in_little_memory(tiff + deflated_zeros, GaborscopeError)


def test_a_tiff_with_endless_pages_or_tags_is_refused(writers):
    with pytest.raises(TooLargeError, match="4096 pages"):
        read_image(writers["tiff"](np.ones((4100, 4, 4), np.uint8)))
    with pytest.raises(TooLargeError, match="table of contents"):
        read_image(writers["tiff_with"](np.ones((4, 4)), description="x" * 5_000_000))


def test_a_fits_header_without_an_end_is_refused(writers, image):
    with pytest.raises(TooLargeError, match="table of contents"):
        read_image(writers["fits"](image)[:400] + b"COMMENT".ljust(80) * 60_000)


@pytest.mark.parametrize(
    "options",
    [
        {"shape": (HUGE, HUGE), "chunks": True},
        {"shape": (400, 400), "chunks": (1, 1)},
        {"shape": (20, 20), "maxshape": (None, None), "chunks": (HUGE, HUGE // 2)},
    ],
)
def test_hdf5_that_declares_a_huge_array_or_absurd_chunks_is_refused(options):
    stream = io.BytesIO()
    with h5py.File(stream, "w") as file:
        file.create_dataset("image", dtype="u1", **options)
    assert_refused_in_little_memory(stream.getvalue())


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_an_hdf5_chunk_cannot_inflate_past_its_size(deflated_zeros):
    stream = io.BytesIO()
    with h5py.File(stream, "w") as file:
        image = file.create_dataset("image", (20, 20), "u1", compression="gzip")
        image.id.write_direct_chunk((0, 0), deflated_zeros)
    assert_refused_in_little_memory(stream.getvalue(), GaborscopeError)
    status = Path(f"/proc/{isolation._idle[-1].process.pid}/status").read_text()
    assert int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) < 600_000


@pytest.mark.parametrize("kind", ["npz", "hdf5", "json_object"])
def test_thousands_of_tiny_arrays_are_refused(containers, kind):
    with pytest.raises(TooLargeError, match="4096"):
        read_image(containers[kind]({f"a{number}": np.ones(1) for number in range(4100)}))


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_an_npz_member_cannot_inflate_past_its_header(writers, image, method):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method, compresslevel=1) as archive:
        archive.writestr("image.npy", writers["npy"](image) + bytes(60_000_000))
    assert_refused_in_little_memory(stream.getvalue(), GaborscopeError)


def test_a_matlab_variable_that_would_inflate_too_far_is_refused(writers, image):
    element = zlib.compress(struct.pack("<II", 14, 2_000_000_000))
    data = writers["matlab"](image)[:128] + struct.pack("<II", 15, len(element)) + element
    assert_refused_in_little_memory(data)


def test_a_png_s_comments_are_not_inflated(writers, image, deflated_zeros, caplog):
    png = writers["png"](image)
    body = b"zTXtComment\0\0" + deflated_zeros
    chunk = struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
    np.testing.assert_array_equal(read_image(png[:33] + chunk + png[33:]), image)
    assert not caplog.records  # libpng warns when it gives up on a comment


def test_a_bmp_of_endless_runs_is_refused(writers, image):
    bmp = writers["bmp"](image)
    with pytest.raises(TooLargeError, match="run-length"):
        read_image(bmp[:30] + b"\1" + bmp[31:] + bytes(9_000_000))


@pytest.mark.parametrize(
    ("start", "row", "end"),
    [
        (b"", b"7," * 499 + b"7\n", b""),
        (b"[", b"[" + b"7," * 499 + b"7],", b"]"),
        (b"P2 500 300 9 ", b"7 " * 500, b""),
    ],
    ids=["CSV", "JSON", "PGM"],
)
def test_past_a_little_text_the_rest_is_parsed_in_a_child(start, row, end):
    data, budget = start + (row * 300).rstrip(b",") + end, PixelBudget(10**6)
    isolation.stop_idle_children()
    for children in 0, 1:
        np.testing.assert_array_equal(read_image(data, budget=budget), np.full((300, 500), 7))
        assert len(isolation._idle) == children


def test_text_of_endless_empty_cells_is_refused():
    with pytest.raises(TooLargeError, match="plain numbers"):
        read_image((b"," * 9000 + b"1\n") * 2000)


def test_a_jpeg_of_endless_scans_is_refused(writers, image):
    jpeg = writers["picture"](image.astype(np.uint8), "JPEG", progressive=True)
    last_scan = jpeg[jpeg.rindex(b"\xff\xda") : -2]
    with pytest.raises(TooLargeError, match="scans"):
        read_image(jpeg[:-2] + last_scan * 1000 + jpeg[-2:])


@pytest.mark.parametrize(
    ("start", "repeated"),
    [(b"[", b"[],"), (b"", b"1\n"), (b"", b"1 ")],
    ids=["lists", "lines", "line"],
)
def test_text_that_would_become_millions_of_objects_is_refused(start, repeated):
    assert_refused_in_little_memory(start + repeated * 3_000_000)
