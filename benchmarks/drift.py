"""False alarms and detections of /drift, over simulated labs.

    python benchmarks/drift.py [LABS] [SEED]

Each lab draws its own narrow ranges from all that the bundled model was trained on. Its shots go
through the service, and /drift is asked after every 20.
"""

import io
import math
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from fastapi.testclient import TestClient
from scipy import ndimage

from gaborscope_service.app import create_app
from gaborscope_service.settings import ServiceSettings
from gaborscope_training.simulation.dips import KINDS
from gaborscope_training.simulation.lab import Lab
from gaborscope_training.simulation.scene import Scene
from gaborscope_training.simulation.variety import ANY_CROP

SHOTS, EVERY, HOLD_TIMES, REPEATS = 200, 20, 30, 10
BLANK = np.zeros((132, 164), np.float32)


def any_lab(random):
    """Return a lab whose shots scatter by 3% in size, and by 10% in peak and in noise."""
    scatters = {"radius_x": 0.03, "aspect": 0.01, "peak": 0.1, "noise": 0.1, "lumps": 0.1}
    ranges = {
        name: tuple(random.uniform(*getattr(ANY_CROP, name)) * np.array([1 - by, 1 + by]))
        for name, by in scatters.items()
    }
    return replace(Lab().focused(random), masked_share=random.integers(2), **ranges)


def scaled(lab, **factors):
    ranges = {name: tuple(np.multiply(getattr(lab, name), by)) for name, by in factors.items()}
    return replace(lab, **ranges)


def shot(lab, random, survival=0.85, failures=0.05, position=None, depth=1.0):
    if random.random() < failures:
        return BLANK
    kinds = [random.choice([*KINDS], p=[*KINDS.values()])] if random.random() < survival else []
    scene = Scene.draw(kinds, int(random.integers(2**62)), lab)
    place = {} if position is None else {"position": position * scene.radius_x}
    dips = tuple(replace(dip, depth=dip.depth * depth, **place) for dip in scene.dips)
    return replace(scene, dips=dips).crop()


def scan(lab, random):
    """The soliton oscillates, fades by a third and lives for a third of it. 30% of atoms leave."""
    periods = random.uniform(1, 4)
    for hold in np.repeat(np.linspace(0, 1, HOLD_TIMES), REPEATS):
        atoms = 0.7**hold
        now = scaled(lab, radius_x=atoms**0.2, peak=atoms**0.6)
        position = 0.5 * math.sin(math.tau * periods * hold)
        yield shot(now, random, math.exp(-3 * hold), position=position, depth=1 - hold / 3)


def with_noise(image, share, random):
    return image + random.normal(0, share * image.max(), image.shape).astype(np.float32)


def cases(lab, random):
    """Yield each case's name, the earlier shots, and those after which /drift is asked."""

    def shots(count=SHOTS, lab=lab, **options):
        return [shot(lab, random, **options) for _ in range(count)]

    steady, scanned = shots(), [*scan(lab, random)]
    yield "quiet: a steady lab", [], steady + shots()
    yield "quiet: a scan, and then again", [], [*scanned, *scan(lab, random)]
    yield "quiet: a scan in random order", [], random.permutation(scanned)
    yield "quiet: a scan after steady shots", steady, scanned
    yield "from the start: blurred by 6 px", [], shots(lab=replace(lab, blur=(6, 6)))
    yield "from the start: smoothed by 6 px", [], [ndimage.gaussian_filter(s, 6) for s in steady]
    yield "from the start: noise of half the peak", [], [with_noise(s, 0.5, random) for s in steady]
    later = SHOTS // 2
    blur = math.hypot(lab.blur[0], 3)
    yield "later: blurred by 3 px more", steady, shots(later, replace(lab, blur=(blur, blur)))
    yield "later: twice the noise", steady, shots(later, scaled(lab, noise=2))
    yield "later: 15% smaller", steady, shots(later, scaled(lab, radius_x=0.85))
    yield "later: 40% of shots fail", steady, shots(later, failures=0.4)
    yield "later: 20% hold a soliton", steady, shots(later, survival=0.2)
    growing = [shot(scaled(lab, noise=3**part), random) for part in np.linspace(0, 1, SHOTS)]
    yield "later: the noise triples by degrees", steady, growing


def first_alarm(earlier, later, seconds):
    """Return after how many of the later shots /drift first spoke, and what it said."""
    with tempfile.TemporaryDirectory() as home:
        app = create_app(ServiceSettings(home=Path(home)))
        with TestClient(app, base_url="http://127.0.0.1") as client:
            for count, image in enumerate([*earlier, *later], 1 - len(earlier)):
                np.save(body := io.BytesIO(), image)
                client.post("/predict", content=body.getvalue()).raise_for_status()
                if count > 0 and count % EVERY == 0:
                    start = time.perf_counter()
                    drift = client.get("/drift").json()
                    seconds.append(time.perf_counter() - start)
                    if drift["drifted"]:
                        return count, drift["message"]
    return None


def main(labs=20, seed=0):
    alarms, seconds = defaultdict(list), []
    for number in range(labs):
        random = np.random.default_rng([seed, number])
        for name, earlier, later in cases(any_lab(random), random):
            alarm = first_alarm(earlier, later, seconds)
            alarms[name] += alarm[:1] if alarm else []
            print(f"Lab {number}, {name}: {alarm}", file=sys.stderr)
    print(f"| Simulated case | Labs with an alarm, of {labs} | Median shots until then |")
    for name, counts in alarms.items():
        print(f"| {name} | {len(counts)} | {f'{np.median(counts):.0f}' if counts else ''} |")
    print(f"/drift took a median of {np.median(seconds) * 1000:.0f} ms.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
