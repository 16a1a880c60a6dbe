"""Times every way to use gaborscope, with SolDet in the same run.

    python benchmarks/speed.py [headline] [routes] [formats] [python] [commands] [workers]

The service runs with its defaults, the shot log included. All shots are simulated.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import peer
import psutil
from harness import encodings_of_shots as encoded
from harness.live_server import Server, serving
from threadpoolctl import threadpool_limits

import gaborscope
from gaborscope_training.simulation.dips import KINDS
from gaborscope_training.simulation.lab import Lab
from gaborscope_training.simulation.labelled import class_sizes, simulate
from gaborscope_training.simulation.scene import Scene

# New shots in every run, so that nothing can be tuned to them.
SEED = int(time.time())
Call = Callable[[], object]


class Client:
    """Python's own HTTP client, on one open connection as acquisition software would keep."""

    def __init__(self, port: int) -> None:
        self.connection = HTTPConnection("127.0.0.1", port)

    def send(self, path: str, body: bytes | None = None, kind: str = "", expect: int = 200) -> None:
        headers = {"Content-Type": kind} if kind else {}
        self.connection.request("GET" if body is None else "POST", path, body, headers)
        reply = self.connection.getresponse()
        text = reply.read()
        if reply.status != expect:
            raise RuntimeError(f"{path}: {reply.status} {text[:200]!r}")

    def posts(self, path: str, bodies: Sequence[bytes], **options: object) -> list[Call]:
        return [partial(self.send, path, body, **options) for body in bodies]


def milliseconds(calls: Sequence[Call], seconds: float = 1.0) -> list[float]:
    """Go through the calls for about so long, but at least once, after one to warm up."""
    calls[0]()
    times, end = [], time.perf_counter() + seconds
    while not times or time.perf_counter() < end:
        for call in calls:
            start = time.perf_counter()
            call()
            times.append((time.perf_counter() - start) * 1e3)
    return times


def show(name: str, times: Sequence[float], note: str = "") -> float:
    median, tail = np.percentile(times, [50, 99])
    print(f"{name:<46}{median:9.2f} ms  p99 {tail:9.2f} ms  {note}", flush=True)
    return float(median)


def side_by_side(
    name: str, ours: Sequence[Call], theirs: Sequence[Call], way: str = "/predict"
) -> None:
    """Take turns, so that a busy moment slows both."""
    turns = [(milliseconds(ours), milliseconds(theirs[turn::4], 0)) for turn in range(4)]
    our_times, their_times = (np.concatenate(times) for times in zip(*turns, strict=True))
    soldet = show(f"SolDet, {name}", their_times)
    show(f"{way}, {name}", our_times, f"{soldet / np.median(our_times):.1f} times SolDet")


def crops(count: int = 200) -> list[tuple[np.ndarray, float]]:
    shots = simulate(class_sizes(count), SEED, Lab(masked_share=1))
    return [(image, scene.x + scene.dips[0].position) for image, _, scene in shots]


def frames(count: int = 8, **camera: object) -> list[tuple[np.ndarray, float]]:
    scenes = [Scene.draw([[*KINDS][index % 2]], (SEED, index)) for index in range(count)]
    return [(scene.frames(**camera), 82 + scene.dips[0].position) for scene in scenes]


def bodies(shots: Sequence[tuple[np.ndarray, float]]) -> list[bytes]:
    return [encoded.npy(image) for image, _ in shots]


def memory(server: Server) -> str:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    peak = int(status.partition("VmHWM:")[2].split()[0]) / 1024
    children = psutil.Process(server.process.pid).children(recursive=True)
    others = sum(child.memory_info().rss for child in children) / 2**20
    return f"peak {peak:.0f} MB, its children {others:.0f} MB"


def in_turns(cases: dict[str, list[Call]], server: Server) -> None:
    """Take turns, so that the cases can be compared. Memory is as each first left it."""
    times, notes = {name: [] for name in cases}, {}
    for _ in range(5):
        for name, calls in cases.items():
            times[name] += milliseconds(calls, 0.2)
            notes.setdefault(name, memory(server))
    for name in cases:
        show(name, times[name], notes[name])


def headline() -> None:
    small, raw = crops(), frames()
    with serving() as server:
        client = Client(server.port)
        print(f"ready in {server.seconds_to_ready:.2f} s")
        theirs = [partial(peer.classify_crop, *shot) for shot in small]
        side_by_side("132x164 crop", client.posts("/predict", bodies(small)), theirs)
        model = gaborscope.load_model()
        ours = [partial(model.predict, image) for image, _ in small]
        side_by_side("132x164 crop", ours, theirs, "predict()")
        theirs = [partial(peer.classify_frames, *shot) for shot in raw]
        side_by_side("3x488x648 frames", client.posts("/predict?angle=43", bodies(raw)), theirs)
        for name, shots in ("crop", small), ("frames", raw):
            # This is refused once the body has arrived.
            empty = client.posts("/predict?apparatus=?", bodies(shots), expect=404)
            show(f"floor: a refused request as large as the {name}", milliseconds(empty))
        transforms = [partial(lambda x: np.fft.irfft2(np.fft.rfft2(x)), x) for x, _ in small]
        show("floor: an FFT of the crop and its inverse", milliseconds(transforms), memory(server))


def routes() -> None:
    small, raw = bodies(crops()), frames()
    failed = [shot[order] for shot, _ in raw for order in ([1, 0, 2], [0, 2, 2], [1, 1, 2])]
    with serving() as server:
        client = Client(server.port)
        cases = {
            "/predict, crop": client.posts("/predict", small),
            "/predict?log=false, crop": client.posts("/predict?log=false", small),
            "/tabularize, crop": client.posts("/tabularize", small),
            "/explain, crop": client.posts("/explain", small),
            "/predict/batch, 100 crops": client.posts(
                "/predict/batch", [encoded.npy(np.array([image for image, _ in crops(100)]))]
            ),
            "/predict, frames with the angle": client.posts("/predict?angle=43", bodies(raw)),
            "/predict, frames without it": client.posts("/predict", bodies(raw)),
            "/predict, failed frames": client.posts("/predict", [*map(encoded.npy, failed)]),
            "/predict, 3x2048x2048 frames": client.posts(
                "/predict?angle=43", bodies(frames(2, shape=(2048, 2048), magnification=4))
            ),
            "/explain?format=png, crop": client.posts("/explain?format=png", small[:5]),
        }
        for path in "/health", "/models", "/models/solitons", "/shots", "/metrics", "/":
            cases[f"GET {path}"] = [partial(client.send, path)]
        in_turns(cases, server)


def formats() -> None:
    (crop, _), (raw, _) = crops(1)[0], frames(1)[0]
    with serving() as server:
        client = Client(server.port)
        sizes = {"crop": encoded.of_image(crop), "frames": encoded.of_frames(raw)}
        cases = {
            f"/predict, {size} as {name}": client.posts("/predict", [body], kind=kind)
            for size, uploads in sizes.items()
            for name, (body, kind) in uploads.items()
        }
        in_turns(cases, server)


def python() -> None:
    model = gaborscope.load_model()
    for size, shots in ("crop", crops()), ("frames", frames()):
        for call in model.predict, model.tabularize, model.explain:
            show(f"{call.__name__}({size})", milliseconds([partial(call, x) for x, _ in shots]))
        show(
            f"read_image({size})", milliseconds([partial(gaborscope.read_image, bodies(shots)[0])])
        )
    show("load_model()", milliseconds([gaborscope.load_model]))


def commands() -> None:
    with tempfile.TemporaryDirectory() as folder:
        np.save(f"{folder}/one.npy", crops(1)[0][0])
        for line in [
            "--help",
            "models",
            "predict one.npy",
            "explain one.npy --html one.html",
            "simulate shots --count 1000",
            "predict shots --csv answers.csv",
            "tabularize shots --out table.csv",
            "train shots --name quick",
            "evaluate shots --repeats 1",
            "cluster shots",
        ]:
            start = time.perf_counter()
            command = [sys.executable, "-m", "gaborscope_cli", *line.split()]
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            with psutil.Popen(command, cwd=folder, **quiet) as process:
                peak = 0
                while process.poll() is None:
                    peak = max(peak, _resident(process))
                    time.sleep(0.02)
            note = f"peak {peak / 2**20:.0f} MB, exit code {process.returncode}"
            print(f"gaborscope {line:<35}{time.perf_counter() - start:9.2f} s   {note}", flush=True)


def _resident(process: psutil.Process) -> int:
    try:
        return sum(one.memory_info().rss for one in [process, *process.children(recursive=True)])
    except psutil.NoSuchProcess:
        return 0


def _load(port: int, shots: list[bytes]) -> float:
    times = milliseconds(Client(port).posts("/predict", shots), 3)
    return len(times) / sum(times) * 1e3


def workers() -> None:
    shots, rates = bodies(crops(50)), []
    for count in 1, 2:
        with serving("--workers", str(count)) as server, ProcessPoolExecutor(8) as clients:
            time.sleep(3)  # the first worker answers before the last is ready
            rates.append(sum(clients.map(_load, [server.port] * 8, [shots] * 8)))
        print(
            f"{count} workers: {rates[-1]:.0f} shots a second, {rates[-1] / rates[0]:.2f} times one"
        )


if __name__ == "__main__":
    sections = {one.__name__: one for one in (headline, routes, formats, python, commands, workers)}
    with tempfile.TemporaryDirectory() as home, threadpool_limits(1):
        os.environ["GABORSCOPE_HOME"] = home
        for name in sys.argv[1:] or sections:
            print(f"\n{name}")
            sections[name]()
