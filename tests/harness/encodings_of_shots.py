"""A shot in each file format and upload form, as (body, content type)."""

import io
import json
from collections.abc import Callable

import h5py
import numpy as np
import tifffile
from astropy.io import fits
from PIL import Image
from scipy.io import savemat

Upload = tuple[bytes, str]


def written(write: Callable[[io.BytesIO], object]) -> bytes:
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def npy(values: np.ndarray) -> bytes:
    return written(lambda file: np.save(file, values))


def _hdf5(file: io.BytesIO, values: np.ndarray) -> None:
    with h5py.File(file, "w") as container:
        container["image"] = values


def _picture(values: np.ndarray, kind: str) -> bytes:
    return written(lambda file: Image.fromarray(values).save(file, kind))


def multipart(*images: bytes, **parts: bytes) -> Upload:
    head = b'--a-boundary\r\nContent-Disposition: form-data; name="%b"; filename="shot"\r\n\r\n'
    named = [*(("image", data) for data in images), *parts.items()]
    body = b"".join(head % name.encode() + data + b"\r\n" for name, data in named)
    return body + b"--a-boundary--\r\n", "multipart/form-data; boundary=a-boundary"


def _of_any(values: np.ndarray) -> dict[str, Upload]:
    tiff = {"photometric": "minisblack"}
    big_endian = values.astype(values.dtype.newbyteorder(">"))
    files = {
        ".npy": npy(values),
        ".npz, deflated": written(lambda file: np.savez_compressed(file, image=values)),
        "TIFF": written(lambda file: tifffile.imwrite(file, values, **tiff)),
        "TIFF, LZW": written(lambda file: tifffile.imwrite(file, values, compression=5, **tiff)),
        "FITS": written(fits.PrimaryHDU(values.copy()).writeto),
        "HDF5": written(lambda file: _hdf5(file, values)),
        "MATLAB v5": written(lambda file: savemat(file, {"image": values})),
        "LabVIEW": np.array(values.shape, ">i4").tobytes() + big_endian.tobytes(),
        "JSON": json.dumps({"image": values.astype(float).round(4).tolist()}).encode(),
    }
    return {name: (body, "") for name, body in files.items()}


def of_image(depth: np.ndarray) -> dict[str, Upload]:
    counts = (depth.clip(-1, 4) * 10_000 + 10_000).astype(np.uint16)
    grey = (counts >> 8).astype(np.uint8)
    return _of_any(depth) | {
        "PNG": (_picture(counts, "PNG"), ""),
        "PGM": (_picture(grey, "PPM"), ""),
        "BMP": (_picture(grey, "BMP"), ""),
        "JPEG": (_picture(grey, "JPEG"), ""),
        "text": (written(lambda file: np.savetxt(file, depth, "%.4f", ",")), ""),
        "one .npy part": multipart(image=npy(depth)),
    }


def of_frames(frames: np.ndarray) -> dict[str, Upload]:
    named = dict(zip(("atoms", "light", "dark"), frames, strict=True))
    return _of_any(frames) | {
        "JSON of integers": (json.dumps(frames.astype(int).tolist()).encode(), ""),
        "three .npy parts": multipart(**{name: npy(frame) for name, frame in named.items()}),
        "three PNG parts": multipart(**{name: _picture(f, "PNG") for name, f in named.items()}),
    }
