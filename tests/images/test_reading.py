import json
import pickle
import struct
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from gaborscope.errors import AmbiguousImageError, UnreadableImageError
from gaborscope.images.reading import read_image


def test_an_image_comes_back_as_it_was_saved(write_image, image):
    values = read_image(write_image(image))
    assert_array_equal(values, image)
    assert values.dtype.isnative
    assert values.flags.aligned


@pytest.mark.parametrize("axis", [0, -1])
def test_frames_come_back_on_the_first_axis(write_stack, frames, axis):
    assert_array_equal(read_image(write_stack(np.moveaxis(frames, 0, axis))), frames)


def test_a_stack_of_shots_keeps_its_axes(write_stack, frames):
    shots = np.stack([frames, frames + 1])
    assert_array_equal(read_image(write_stack(shots)), shots)


def test_the_name_of_a_file_does_not_decide_its_format(writers, image, tmp_path):
    path = tmp_path / "shot.png"
    path.write_bytes(writers["fits"](image))
    assert_array_equal(read_image(path), image)
    assert_array_equal(read_image(str(path)), image)


def test_a_missing_file_is_named_without_its_folder(tmp_path):
    with pytest.raises(UnreadableImageError, match=r"^Cannot open gone\.tif: No such file"):
        read_image(tmp_path / "gone.tif")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"\x1f\x8b\x08\x00secret", "no known format"),
        ("1\t2\n3\t4".encode("utf-16"), "UTF-8"),
        (b"a secret letter", "no rows of numbers"),
        (b'{"secret": [[1, 2], [3', "line 1 column"),
        (b'{"secret": 1}', "list of rows"),
        (b'[[1, 2], ["secret", 4]]', "not a grid of numbers"),
        (b'{"atoms": [[1, 2], [3, 4]], "light": [[1, 2], [3]]}', "light is not a grid"),
        (b"[" * 100_000, "recursion limit"),
        (b"\x93NUMPY\x01\x00\x06\x00secret", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause_and_quotes_nothing(data, cause):
    with pytest.raises(UnreadableImageError, match=cause) as caught:
        read_image(data)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("kind", ["npy", "npz"])
def test_objects_are_never_unpickled(writers, kind, monkeypatch):
    data = writers[kind](np.full((20, 20), None))
    monkeypatch.delattr(pickle, "load")
    monkeypatch.delattr(pickle, "loads")
    with pytest.raises(UnreadableImageError, match="numbers"):
        read_image(data)


@pytest.mark.parametrize("kind", ["npy", "matlab", "hdf5"])
def test_complex_values_are_refused(writers, kind, image):
    with pytest.raises(UnreadableImageError, match="numbers"):
        read_image(writers[kind](image * 1j))


@pytest.mark.parametrize("kind", ["npy", "npz", "npz_deflated"])
def test_numpy_files_in_fortran_and_big_endian_order_are_read(writers, kind, image):
    values = read_image(writers[kind](np.asfortranarray(image.astype(">u2"))))
    assert_array_equal(values, image)
    assert values.dtype == np.uint16


@pytest.mark.parametrize("kind", ["npy", "tiff"])
def test_uncompressed_pixels_are_not_copied(writers, kind, image):
    data = writers[kind](image)
    assert np.shares_memory(read_image(data), np.frombuffer(data, np.uint8))


def test_a_format_s_library_is_imported_only_when_needed():
    script = (
        "import sys; from gaborscope.images.reading import read_image; read_image(b'[[1,2],[3,4]]')"
        "; print(*{'astropy', 'h5py', 'scipy', 'tifffile', 'PIL'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""


def test_null_in_json_is_a_missing_pixel():
    assert_array_equal(
        read_image(b'\xef\xbb\xbf {"image": [[1, null], [3, 4]]}'), [[1, np.nan], [3, 4]]
    )


WIDE = np.arange(-50, 2950).reshape(3, 20, 50) * 7


@pytest.mark.parametrize("kind", [int, float])
@pytest.mark.parametrize("odd", [8, 8.05, 1e30, None])
@pytest.mark.parametrize(
    "note", ["", str([*range(60)]), [*range(60)], {"\0": "row"}], ids=lambda n: str(n)[:9]
)
def test_long_json_rows_are_read_whatever_stands_in_and_beside_them(kind, odd, note):
    frames = WIDE.astype(kind).tolist()
    frames[1][7][9] = odd
    document = {"note": note, "dark": frames[2], "atoms": frames[0], "light": frames[1]}
    values = read_image(json.dumps(document).encode())
    assert values.dtype == float
    assert_array_equal(values, np.array(frames, float))


@pytest.mark.parametrize(
    ("good", "bad", "cause"),
    [
        (" 707,", "", "not a grid"),
        (" 707,", " 707", "not valid.*line 1"),
        (" 707,", " 707,,", "not valid"),
        (" 707, 714,", " 7,007,", "not valid"),
        (" 707,", " 7.0.0,", "not valid"),
        ("], [", "] [", "not valid.*column 289"),
        ("]]]", "", "not valid"),
    ],
)
def test_a_fault_in_long_json_rows_is_named(good, bad, cause):
    with pytest.raises(UnreadableImageError, match=cause):
        read_image(json.dumps(WIDE.tolist()).replace(good, bad, 1).encode())


@pytest.mark.parametrize(
    ("dtype", "scale", "offset"),
    [
        ("u1", 0.06, 0),
        ("u2", 15, 0),
        ("i2", 0.005, -9),
        ("i4", 1, -2000),
        ("f4", 1e-3, -1),
        ("f8", 1e11, 0),
        ("i8", 1, -5),
    ],
)
def test_a_labview_array_s_type_follows_from_its_values(writers, image, dtype, scale, offset):
    stored = (image.astype(float) * scale + offset).astype(dtype)
    values = read_image(writers["labview"](stored))
    assert values.dtype == dtype
    assert_array_equal(values, stored)


def test_a_labview_array_of_two_possible_types_asks_which(writers, image):
    image[3, 4] = 65535
    data = writers["labview"](image)
    with pytest.raises(AmbiguousImageError, match="U16, I16"):
        read_image(data)
    assert read_image(data, "U16")[3, 4] == 65535
    assert read_image(data, "int16")[3, 4] == -1


def test_a_labview_array_of_the_wrong_length_says_so():
    with pytest.raises(UnreadableImageError, match="sizes do not match"):
        read_image(struct.pack(">ii", 20, 20) + bytes(799))
