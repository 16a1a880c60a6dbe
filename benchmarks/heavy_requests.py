"""What the heaviest request of each kind does to other callers, and to a worker's memory.

    python benchmarks/heavy_requests.py [WORD...]    # only the kinds whose names hold a word

Each kind gets a new service with its defaults. While one such request is in hand, another process
asks in turn for /health and for a crop. Then four are sent at once, and the resident memory of
the worker and all its child processes is added up every 10 ms. Linux only. All shots are simulated.
"""

import io
import json
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import h5py
import imagecodecs
import numpy as np
import psutil
import tifffile
from astropy.io import fits
from harness import encodings_of_shots as encoded
from harness.live_server import Server, serving
from harness.log_client import CROP, Caller
from PIL import Image
from scipy.io import savemat

BODY_BYTES = 64 * 2**20 - 4096
MOST_TIMES_IDLE, MOST_BYTES = 50, 1.5e9
DEPTH = np.load(io.BytesIO(CROP)).astype(float)


def cloud(side: int, dtype: str = "f8") -> np.ndarray:
    """The crop, magnified to fill a square. It compresses well, as a large upload must."""
    rows, columns = (np.arange(side) * length // side for length in DEPTH.shape)
    return (DEPTH.clip(0, 4) * 60).round().astype(dtype)[np.ix_(rows, columns)]


def speckled(side: int) -> np.ndarray:
    """The most that is answered on the event loop: a large cloud with thousands of holes."""
    grains = np.random.default_rng(0).uniform(0.3, 1.7, (side // 8, side // 8))
    return cloud(side) / 60 * np.kron(grains, np.ones((8, 8)))


def frames(side: int, dtype: str) -> dict[str, np.ndarray]:
    light = np.full((side, side), 2000, dtype)
    return {"atoms": light - 7 * cloud(side, dtype), "light": light, "dark": light // 20}


def text(line: bytes, first: bytes = b"") -> bytes:
    return first + line * (BODY_BYTES // len(line) - 1)


def written(write: Callable[..., object], *args: object, **options: object) -> bytes:
    return encoded.written(lambda file: write(file, *args, **options))


def hdf5(file: io.BytesIO, values: np.ndarray) -> None:
    with h5py.File(file, "w") as container:
        container.create_dataset("image", data=values, compression="gzip", compression_opts=1)


def json_frames(side: int) -> bytes:
    named = {name: frame.tolist() for name, frame in frames(side, "u2").items()}
    return json.dumps(named, separators=(",", ":")).encode()


def scaled_fits(values: np.ndarray) -> bytes:
    unit = fits.PrimaryHDU(values)
    unit.header["BSCALE"] = 0.5
    return written(unit.writeto)


def three_parts(side: int) -> encoded.Upload:
    return encoded.multipart(**{name: encoded.npy(f) for name, f in frames(side, "u2").items()})


def padded(body: bytes) -> bytes:
    """A zip may start with anything, so this one fills the largest body as well."""
    return body[:4].ljust(BODY_BYTES - len(body), b"\0") + body


KINDS: dict[str, Callable[[], bytes | encoded.Upload]] = {
    ".npy, a million pixels of speckle": lambda: encoded.npy(speckled(1000)),
    ".npy, 64 MB": lambda: encoded.npy(cloud(5790, "u2")),
    "three .npy parts, 64 MB": lambda: three_parts(3340),
    ".npz, 100 million doubles": lambda: written(np.savez_compressed, cloud(10_000)),
    ".npz, 64 MB that inflate to 770": lambda: padded(written(np.savez_compressed, cloud(9800))),
    ".npz, three frames of doubles": lambda: written(np.savez_compressed, **frames(4100, "f8")),
    "PNG, 16 bits": lambda: imagecodecs.png_encode(cloud(10_000, "u2"), level=1),
    "JPEG, colour": lambda: written(Image.fromarray(cloud(7600, "u1")).convert("RGB").save, "JPEG"),
    "TIFF, 190,000 tiles": lambda: written(
        tifffile.imwrite, cloud(6960, "u2"), tile=(16, 16), compression="zlib"
    ),
    "FITS, scaled bytes": lambda: scaled_fits(cloud(6800, "u1")),
    "HDF5, doubles": lambda: written(hdf5, cloud(7100)),
    "MATLAB, doubles": lambda: written(savemat, {"image": cloud(5600)}, do_compression=True),
    "JSON, 3 x 2048 x 2048": lambda: json_frames(2048),
    "CSV, 2048 x 2048": lambda: written(np.savetxt, cloud(2048) / 60, "%.6f", ","),
    "CSV, 64 MB of digits": lambda: text(b"1,2," * 2900 + b"3\n"),
    "CSV, 64 MB quoted, with gaps": lambda: text(b'"0,25";"";' * 2000 + b'"1"\n'),
    "batch, 256 crops": lambda: encoded.npy(np.array([DEPTH] * 256)),
    "batch, 256 JSON parts": lambda: encoded.multipart(
        *[json.dumps(DEPTH.round(5).tolist()).encode()] * 256
    ),
    "picture, 100 million doubles": lambda: written(np.savez_compressed, cloud(10_000)),
}
PATHS = {"batch": "/predict/batch", "picture": "/explain?format=png"}


def post(port: int, path: str, file: Path, kind: str) -> int:
    with closing(Caller(port)) as caller, file.open("rb") as body:
        caller.timeout, caller.blocksize = 600, 2**20
        headers = {"Content-Type": kind, "Content-Length": str(file.stat().st_size)}
        caller.request("POST", path, body, headers)
        return caller.getresponse().status


def probe(caller: Caller) -> tuple[float, float]:
    times = caller.milliseconds("GET", "/health"), caller.milliseconds("POST", "/predict", CROP)
    time.sleep(0.005)
    return times


def peak_bytes(server: Server, replies: list[Future]) -> int:
    worker, peak = psutil.Process(server.process.pid), 0
    while not all(reply.done() for reply in replies):
        with suppress(psutil.NoSuchProcess):
            children = worker.children(recursive=True)
            # A child that is being started shares the worker's memory, and its command line.
            started = [child for child in children if child.cmdline() != worker.cmdline()]
            peak = max(peak, sum(process.memory_info().rss for process in [worker, *started]))
        time.sleep(0.01)
    return peak


def measure(name: str, folder: Path, sender: ProcessPoolExecutor) -> bool:
    upload = KINDS[name]()
    body, kind = upload if isinstance(upload, tuple) else (upload, "")
    (file := folder / "body").write_bytes(body)
    with serving(GABORSCOPE_HOME=str(folder)) as server, closing(Caller(server.port)) as caller:
        request = server.port, PATHS.get(name.partition(",")[0], "/predict"), file, kind
        idle = np.median([probe(caller) for _ in range(100)], axis=0)
        start, reply, times = time.perf_counter(), sender.submit(post, *request), []
        while not times or not reply.done():
            times.append(probe(caller))
        seconds = time.perf_counter() - start
        with ThreadPoolExecutor(4) as threads:
            replies = [threads.submit(post, *request) for _ in range(4)]
            peak = peak_bytes(server, replies)
    codes = sorted({one.result() for one in [reply, *replies]})
    median, worst = np.percentile(times, [50, 100], axis=0) / idle
    print(
        f"| {name} | {seconds:.1f} | {median[0]:.0f}, {worst[0]:.0f} | "
        f"{median[1]:.0f}, {worst[1]:.0f} | {peak / 1e6:,.0f} |"
        f"  idle {idle[0]:.2f} and {idle[1]:.2f} ms, HTTP {codes}",
        flush=True,
    )
    return codes == [200] and worst.max() <= MOST_TIMES_IDLE and peak < MOST_BYTES


def main() -> None:
    words = sys.argv[1:] or [""]
    print("| Request | Seconds | `/health`: median, worst | Crop: median, worst | Peak MB |")
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as sender:
        sender.submit(int).result()  # starts it while this process is still small
        names = [name for name in KINDS if any(word in name for word in words)]
        missed = [name for name in names if not measure(name, Path(folder), sender)]
    if missed:
        sys.exit(f"Refused, or past {MOST_TIMES_IDLE} times idle or 1.5 GB: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
