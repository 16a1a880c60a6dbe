"""Writers for every format, so that the tests make their own files."""

import io
import json
import struct

import h5py
import imagecodecs
import numpy as np
import pytest
import scipy.io
import tifffile
from astropy.io import fits
from PIL import Image


def saved(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


def hdf5(arrays, **options):
    def write(stream):
        with h5py.File(stream, "w") as file:
            for path, array in arrays.items():
                file.create_dataset(path, data=array, **options)

    return saved(write)


def matlab_73(arrays):
    def write(stream):
        with h5py.File(stream, "w", userblock_size=512) as file:
            for path, array in arrays.items():
                file[path] = array.T
                file[path].attrs["MATLAB_class"] = np.bytes_(array.dtype.name)

    return b"MATLAB 7.3 MAT-file".ljust(512) + saved(write)[512:]


def fits_units(arrays):
    units = [fits.ImageHDU(array, name=name) for name, array in arrays.items()]
    return saved(fits.HDUList([fits.PrimaryHDU(), *units]).writeto)


def tiff(array, **options):
    options.setdefault("photometric", "minisblack")
    return saved(lambda stream: tifffile.imwrite(stream, array, **options))


def picture(array, kind, **options):
    return saved(lambda stream: Image.fromarray(array).save(stream, kind, **options))


def big_endian(array):
    return array.astype(array.dtype.newbyteorder(">")).tobytes()


CONTAINER_WRITERS = {
    "npz": lambda arrays: saved(lambda stream: np.savez(stream, **arrays)),
    "npz_deflated": lambda arrays: saved(lambda stream: np.savez_compressed(stream, **arrays)),
    "hdf5": hdf5,
    "matlab": lambda arrays: saved(lambda stream: scipy.io.savemat(stream, arrays)),
    "matlab_deflated": lambda arrays: saved(
        lambda stream: scipy.io.savemat(stream, arrays, do_compression=True)
    ),
    "matlab_73": matlab_73,
    "fits_units": fits_units,
    "json_object": lambda arrays: json.dumps(
        {name: array.tolist() for name, array in arrays.items()}
    ).encode(),
}
STACK_WRITERS = {
    "npy": lambda array: saved(lambda stream: np.save(stream, array)),
    "tiff": tiff,
    "tiff_lzw": lambda array: tiff(array, compression="lzw", predictor=True),
    "tiff_tiled": lambda array: tiff(array, compression="zlib", tile=(16, 16)),
    "tiff_zstd": lambda array: tiff(array, compression="zstd"),
    "tiff_big": lambda array: tiff(array, bigtiff=True, byteorder=">"),
    "fits": lambda array: saved(fits.PrimaryHDU(array.copy()).writeto),
    "fits_rice": lambda array: saved(
        fits.HDUList([fits.PrimaryHDU(), fits.CompImageHDU(array.copy())]).writeto
    ),
    "hdf5_gzip": lambda array: hdf5({"run/image": array}, compression="gzip", shuffle=True),
    "json": lambda array: json.dumps(array.tolist()).encode(),
    "labview": lambda array: struct.pack(f">{array.ndim}i", *array.shape) + big_endian(array),
} | {
    name: lambda array, write=write: write({"image": array})
    for name, write in CONTAINER_WRITERS.items()
}
IMAGE_WRITERS = STACK_WRITERS | {
    "png": imagecodecs.png_encode,
    "pgm": lambda array: b"P5 %d %d 4095\n" % array.shape[::-1] + big_endian(array),
    "pgm_plain": lambda array: (
        b"P2\n# 1 2\n%d %d\n4095\n" % array.shape[::-1] + " ".join(map(str, array.flat)).encode()
    ),
    "text": lambda array: saved(lambda stream: np.savetxt(stream, array, "%d", ",")),
}
EIGHT_BIT_WRITERS = {
    "bmp": lambda array: picture(array.astype(np.uint8), "BMP"),
    "jpeg": lambda array: picture(array.astype(np.uint8), "JPEG", quality=100),
}
WRITERS = IMAGE_WRITERS | EIGHT_BIT_WRITERS


def writer_fixture(writers):
    @pytest.fixture(params=writers)
    def writer(request):
        return writers[request.param]

    return writer


write_container = writer_fixture(CONTAINER_WRITERS)
write_stack = writer_fixture(STACK_WRITERS)
write_image = writer_fixture(IMAGE_WRITERS)
write_any = writer_fixture(WRITERS)


@pytest.fixture
def writers():
    """Functions from an array to a file's bytes, by format."""
    return WRITERS | {"tiff_with": tiff, "picture": picture, "by": saved}


@pytest.fixture
def containers():
    """Functions from named arrays to a file's bytes, by format."""
    return CONTAINER_WRITERS


@pytest.fixture
def frames():
    """Three 12-bit frames, not square, so that a swapped axis or frame shows."""
    return np.random.default_rng(0).integers(100, 4096, (3, 20, 27), dtype=np.uint16)


@pytest.fixture
def image(frames):
    return frames[0]
