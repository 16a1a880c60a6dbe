"""TIFF, PNG, FITS and the picture formats, where general readers change the counts."""

import io
import struct
import zlib

import numpy as np
import pytest
import tifffile
from astropy.io import fits
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from gaborscope.arrays import ColourImage
from gaborscope.errors import AmbiguousImageError, UnreadableImageError
from gaborscope.images.frames import stack_frames
from gaborscope.images.reading import read_image


def with_chunk(png, kind, body):
    chunk = struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
    return png[:33] + chunk + png[33:]


def test_pngs_scaled_by_different_sbit_give_the_camera_s_counts(writers, frames):
    counts = frames >> np.array([2, 0, 5], np.uint16)[:, None, None]
    parts = {
        name: read_image(with_chunk(writers["png"](frame << (16 - bits)), b"sBIT", bytes([bits])))
        for name, frame, bits in zip(("atoms", "light", "dark"), counts, (10, 12, 7), strict=True)
    }
    assert_array_equal(stack_frames(parts), counts)


@pytest.mark.parametrize(("greys", "alphas"), [(1, 0), (1, 1), (3, 0), (3, 1)])
def test_a_grey_png_keeps_sixteen_bits_in_one_plane(writers, image, greys, alphas):
    bright = image * 16 + 3
    channels = [bright] * greys + [np.full_like(image, 65535)] * alphas
    assert_array_equal(read_image(writers["png"](np.dstack(channels))), bright, strict=True)


@pytest.mark.parametrize("kind", ["PNG", "BMP"])
def test_a_palette_gives_grey_levels_and_not_indices(writers, image, kind):
    indices = image.astype(np.uint8)
    picture = Image.fromarray(indices)
    picture.putpalette(np.repeat(np.arange(255, -1, -1), 3).tolist())
    data = writers["by"](lambda stream: picture.save(stream, kind))
    assert_array_equal(read_image(data), 255 - indices)


def test_a_one_bit_png_is_not_stretched(writers, image):
    assert_array_equal(read_image(writers["picture"](image > 2000, "PNG")), image > 2000)


@pytest.mark.parametrize("kind", ["PNG", "BMP", "TIFF"])
def test_a_colour_picture_is_marked_and_keeps_its_axes(writers, frames, kind):
    colours = np.dstack(frames).astype(np.uint8)
    values = read_image(writers["picture"](colours, kind))
    assert isinstance(values, ColourImage)
    assert_array_equal(values, colours)


def test_jpeg_is_read_in_grey_and_in_colour(writers, frames):
    colours = np.dstack(frames).astype(np.uint8)
    assert_allclose(read_image(writers["jpeg"](colours[..., 0])), colours[..., 0], atol=2)
    assert isinstance(read_image(writers["jpeg"](colours)), ColourImage)
    inside_tiff = writers["tiff_with"](colours, photometric="rgb", compression="jpeg")
    assert isinstance(read_image(inside_tiff), ColourImage)


def test_a_pgm_header_with_windows_line_ends_does_not_shift_the_bytes(image):
    data = b"P5\r\n27 20\r\n4095\r\n" + image.astype(">u2").tobytes()
    assert_array_equal(read_image(data), image)


def test_further_images_in_a_pgm_are_not_dropped_in_silence(writers, image):
    with pytest.raises(UnreadableImageError, match="more than one image"):
        read_image(writers["pgm"](image) * 3)


@pytest.fixture
def tiff_of_pages(writers):
    def build(*pages):
        def write(stream):
            with tifffile.TiffWriter(stream) as file:
                for values, options in pages:
                    file.write(values, **options)

        return writers["by"](write)

    return build


def test_pages_appended_one_at_a_time_are_frames(tiff_of_pages, frames):
    thumbnail = frames[0, ::4, ::4], {"subfiletype": 1}
    data = tiff_of_pages(*((frame, {}) for frame in frames), thumbnail)
    assert_array_equal(read_image(data), frames)
    assert_array_equal(read_image(data, "page2,page1"), frames[[1, 0]])


def test_pages_of_different_sizes_are_listed(tiff_of_pages, image):
    with pytest.raises(AmbiguousImageError, match="page1, page2"):
        read_image(tiff_of_pages((image, {}), (image.T, {})))


def test_a_tiff_cut_before_its_last_page_is_refused(tiff_of_pages, frames):
    pages = [(frame, {"metadata": None}) for frame in frames]
    two_pages = len(tiff_of_pages(*pages[:2]))
    with pytest.raises(UnreadableImageError, match="cut off"):
        read_image(tiff_of_pages(*pages)[:two_pages])


def test_an_imagej_hyperstack_keeps_its_shots(writers, frames):
    shots = np.stack([frames, frames + 1])
    assert_array_equal(read_image(writers["tiff_with"](shots, imagej=True)), shots)


def test_frames_that_tifffile_saved_as_colour_planes_are_frames(writers, frames):
    values = read_image(writers["tiff_with"](frames, photometric="rgb", planarconfig="separate"))
    assert type(values) is np.ndarray
    assert_array_equal(values, frames)


def test_twelve_bit_tiff_is_unpacked(writers, image):
    counts = image[:, :26].astype(np.uint32)
    pairs = counts[:, ::2] << 12 | counts[:, 1::2]
    packed = np.dstack([pairs >> 16, pairs >> 8, pairs]).astype(np.uint8).reshape(20, 39)
    data = bytearray(writers["tiff_with"](packed, metadata=None))
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        for name, value in (("ImageWidth", 26), ("BitsPerSample", 12)):
            struct.pack_into("<H", data, file.pages[0].tags[name].valueoffset, value)
    assert_array_equal(read_image(bytes(data)), counts)


@pytest.mark.parametrize("unit_type", [fits.ImageHDU, fits.CompImageHDU])
@pytest.mark.parametrize("dtype", ["u1", "i1", "i2", "u2", "i4", "u4", "f4", "f8"])
def test_fits_values_equal_astropy_s(writers, image, dtype, unit_type):
    table = fits.BinTableHDU.from_columns([fits.Column("notes", "PJ()", array=[range(900)])])
    units = fits.HDUList([fits.PrimaryHDU(), table, unit_type(image.astype(dtype))])
    data = writers["by"](units.writeto)
    assert_array_equal(read_image(data), fits.getdata(io.BytesIO(data), 2))


@pytest.mark.parametrize(
    ("scale", "zero", "blank"), [(0.25, -3.0, 7), (0.001, 100_000.5, 0), (1, 32768, -32768)]
)
def test_fits_scaling_and_blank_pixels_are_applied(writers, image, scale, zero, blank):
    stored = image.astype(np.int16)
    stored[2, 3] = blank
    unit = fits.PrimaryHDU(stored)
    unit.header.update(BSCALE=scale, BZERO=zero, BLANK=blank)
    expected = np.where(stored == blank, np.nan, stored.astype(float) * scale + zero)
    assert_array_equal(read_image(writers["by"](unit.writeto)), expected)


def test_fits_cut_in_the_dark_frame_s_header_is_not_a_shot_without_one(containers, frames):
    data = containers["fits_units"](dict(zip(("atoms", "light", "dark"), frames, strict=True)))
    with pytest.raises(UnreadableImageError, match="cut off"):
        read_image(data[: data.rindex(b"XTENSION") + 200])
