"""Damaged files and made-up requests, for a service that must answer or refuse each."""

import json
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import httpx2
import numpy as np

from gaborscope_training.simulation.scene import Scene
from harness import encodings_of_shots as encoded

MOST_SECONDS = 15
ROUTES = ("/predict", "/explain", "/tabularize", "/predict/batch")


def damaged(data: bytes, random: np.random.Generator, count: int) -> Iterator[bytes]:
    for index in range(count):
        if index % 5 == 0:
            yield data[: random.integers(len(data))]
            continue
        copy = np.frombuffer(data, np.uint8).copy()
        # Half of the copies are damaged in the header alone, where the most is decided.
        places = random.integers(min(len(data), 400) if index % 2 else len(data), size=index % 40)
        copy[places] ^= (1 << random.integers(8, size=len(places))).astype(np.uint8)
        yield copy.tobytes()


def status_of(reply: httpx2.Response) -> str:
    """Raise unless the reply is an answer or a refusal, in strict JSON."""
    if reply.status_code >= 500:
        raise AssertionError(f"{reply.status_code} from {reply.url}")
    fields = json.loads(reply.content, parse_constant=int)
    return "batch" if isinstance(fields, list) else fields["status"]


def post_damaged(client: httpx2.Client, uploads: list[encoded.Upload], copies: int) -> Counter[str]:
    random, statuses = np.random.default_rng(0), Counter[str]()
    for body, kind in uploads:
        for copy in damaged(body, random, copies):
            query = {
                "angle": random.uniform(-360, 360),
                "saturation_counts": 10 ** random.uniform(0, 9),
            }
            reply = client.post(
                random.choice(ROUTES),
                content=copy,
                params=query if random.random() < 0.3 else None,
                headers={"content-type": kind} if kind else None,
            )
            statuses[status_of(reply)] += 1
    return statuses


def run_schemathesis(url: str, folder: str | Path, more_options: str = "") -> None:
    # The description cannot say which bytes are an image, so refusing some is no fault.
    options = f"--exclude-checks positive_data_acceptance --request-timeout {MOST_SECONDS}"
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{url}/openapi.json"]
    subprocess.run([*command, *options.split(), *more_options.split()], check=True, cwd=folder)


def every_format() -> list[encoded.Upload]:
    scene = Scene.draw(["partial"], 0)
    frames = scene.frames((100, 110), magnification=0.5)
    return [*encoded.of_image(scene.crop()).values(), *encoded.of_frames(frames).values()]
