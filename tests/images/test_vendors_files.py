"""Stacks and names as camera makers' software writes them."""

import io
import struct
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import tifffile

from gaborscope import read_image
from gaborscope.arrays import pixel_aspect
from gaborscope.errors import TooLargeError, UnreadableImageError
from gaborscope.images.budget import PixelBudget
from gaborscope.images.files import grouped_frames

STACK = np.random.default_rng(0).integers(100, 4000, (3, 20, 24), np.uint16)


def tiff(values, **options):
    file = io.BytesIO()
    tifffile.imwrite(file, values, **options)
    return file.getvalue()


def metamorph(stack):
    """One page, whose second private tag counts the planes that follow its own."""
    planes = [1, 1, 2451545, 0, 2451545, 0] * len(stack)
    tags = [(33628, 4, 2, (0, 0), True), (33629, 5, len(planes) // 2, planes, True)]
    data = bytearray(tiff(stack[0], metadata=None, extratags=tags))
    page = tifffile.TiffFile(io.BytesIO(data)).pages[0]
    struct.pack_into("<I", data, page.tags[33629].offset + 4, len(stack))
    return bytes(data[: page.dataoffsets[0]]) + stack.tobytes()


def princeton(stack, stamp=b""):
    header, pixels = bytearray(4100), b"".join(frame.tobytes() + stamp for frame in stack)
    fields = {42: ("H", 24), 108: ("h", 3), 656: ("H", 20), 1446: ("i", len(stack))}
    fields |= {678: ("Q", 4100 + len(pixels)), 1992: ("f", 3.0), 2996: ("i", 0x01234567)}
    for offset, (layout, value) in fields.items():
        struct.pack_into(f"<{layout}", header, offset, value)
    return bytes(header) + pixels


def andor(stack):
    """The oldest layout, binned by 2 along y."""
    settings = "65550 0 0 1 0 -70 " + " " * 10 + "0 1 1 1 1 \0 " + "0 " * 26
    lines = ["Andor Technology Multi-Channel File", "65538 1", settings, "DU897", "24 40 1"]
    lines += ["a ", "65538 0", "", "65538 " + " " * 8 + "0 0", "", "", "65539 0 1 0 0", *"0" * 6]
    lines += ["0", "0", "0", f"65541 1 40 24 1 {len(stack)} 1 {stack.size} 480"]
    lines += ["65538 1 40 24 1 2 1 0", *"0" * (len(stack) + 1), ""]
    return "\n".join(lines).encode() + stack.astype("<f4").tobytes()


def solis(stack):
    rows = (",".join(map(str, [n, *row, ""])) for frame in stack for n, row in enumerate(frame, 1))
    return "\r\n".join([*rows, "", "Acquisition Mode: Kinetics"]).encode()


WRITERS = {
    "metamorph": metamorph,
    "truncated": lambda stack: tiff(stack, truncate=True, photometric="minisblack"),
    "imagej": lambda stack: tiff(stack, truncate=True, imagej=True),
    "no metadata": lambda s: tiff(s, metadata=None, photometric="rgb", planarconfig="separate"),
    "princeton": princeton,
    "time stamps": lambda stack: princeton(stack, bytes(16)),
    "andor": andor,
    "solis": solis,
}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_series_is_read_whole_within_the_limit_or_not_at_all(kind):
    data = WRITERS[kind](STACK)
    np.testing.assert_array_equal(read_image(data), STACK)
    with pytest.raises(TooLargeError):
        read_image(data, budget=PixelBudget(STACK.size - 1))
    with pytest.raises(UnreadableImageError):
        read_image(data[:-300])


def test_a_series_with_a_spoiled_row_number_is_no_tall_image():
    with pytest.raises(UnreadableImageError, match="line 1"):
        read_image(b"NaN" + solis(STACK)[1:])


def test_a_file_says_how_oblong_its_pixels_are():
    assert pixel_aspect(read_image(tiff(STACK[0], resolution=(1000, 2000)))) == 0.5
    assert pixel_aspect(read_image(andor(STACK))) == 2


def test_matlab_objects_beside_the_image_are_passed_over():
    file = io.BytesIO()
    scipy.io.savemat(file, {"od": STACK[0]})
    opaque = struct.pack("<6I", 14, 24, 6, 8, 17, 0) + struct.pack("<HH4s", 1, 4, b"when")
    np.testing.assert_array_equal(read_image(file.getvalue() + opaque), STACK[0])


def test_an_unknown_file_that_starts_with_zeros_is_not_called_labviews():
    for start in bytes(8), struct.pack(">2I", 4, 3), struct.pack(">2I", 9000, 9000):
        with pytest.raises(UnreadableImageError, match="no known format") as refusal:
            read_image(start + bytes(5001))
        assert "LabVIEW" not in str(refusal.value)


@pytest.mark.parametrize(
    "names",
    [
        "17_with_atoms 17_no_atoms 17_dark",
        "atoms _light_ (dark)",
        "0050atoms 0050noatoms 0050bg",
        "atoms_7 probe_7 darkField_7",
        "dark_soliton_atoms dark_soliton_light dark_soliton_dark",
        "Atoms-dark-soliton Probe-dark-soliton Dark-dark-soliton",
        "images/side/atoms/frame images/side/probe/frame images/side/background/frame",
    ],
)
def test_one_rule_names_frames_in_folders_and_in_containers(names):
    names, file = names.split(), io.BytesIO()
    with h5py.File(file, "w") as container:
        container.update(zip(names, STACK, strict=True))
    np.testing.assert_array_equal(read_image(file.getvalue()), STACK)
    paths = [Path(f"{name.replace('/', '_')}.tif") for name in names]
    ((_, frames),) = grouped_frames(sorted(paths))
    assert [*frames.values()] == paths


@pytest.mark.parametrize(
    ("name", "shape", "total"),
    [
        ("princeton_v3.spe", (100, 1024), 82876242),
        ("andor.sif", (256, 256), 116626086),
        ("solis_real_series.asc", (10, 20, 20), None),
        ("with_strings_v7.mat", (132, 164), None),
    ],
)
def test_real_vendors_files(reference_data, name, shape, total):
    values = read_image(reference_data / "field" / name)
    assert values.shape == shape
    assert total in (None, values.sum(dtype=float))
