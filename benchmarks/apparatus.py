"""What an apparatus gives, on simulated shots.

    python benchmarks/apparatus.py [raw] [atoms] [errors] [speed] [trap] [--seed 100] [--jobs 2]

raw:    verdicts on raw frames, and refusals of finished images in grey levels.
atoms:  the atom number of camera frames against the sum of the noiseless optical depth.
errors: the scatter of `position` over pictures of one cloud, against `position_error`.
speed:  /predict with and without an apparatus, and a large frame with and without a region.
trap:   `simulate` and `train` for a trap outside the bundled ranges, scored on fresh shots.
"""

import argparse
import io
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import pandas as pd
from harness.live_server import serving

from gaborscope import load_model
from gaborscope.samples import SAMPLES
from gaborscope.species import SPECIES
from gaborscope_training.simulation import camera, variety
from gaborscope_training.simulation.camera import Framing
from gaborscope_training.simulation.lab import NONE, Lab
from gaborscope_training.simulation.scene import Scene
from gaborscope_training.simulation.trap import between

VERDICTS = "ok", "several", "no_excitation"
UNITS = 'angle = 0\npixel_um = 0.93\nspecies = "Rb87"\n'
# The bundled traps have 50 to 400 Hz across, and are at most 25 times as long as wide.
TRAPS = {
    "sodium": """angle = 20
pixel_um = 2.0
species = "Na23"
[trap]
frequencies_hz = [20, 700, 700]
atoms = 2e6
flight_ms = 4
""",
    "potassium": """angle = -35
pixel_um = 1.2
species = "K41"
[trap]
frequencies_hz = [30, 500, 1100]
atoms = 6e5
flight_ms = 8
""",
}


def raw(options):
    model, counts = load_model(), Counter()

    def tally(kind, images, words):
        for answer in map(model.predict, images):
            counts[kind, "sent"] += 1
            counts[kind, "verdicts"] += answer.status in VERDICTS
            counts[kind, "misnamed"] += words in answer.message

    for index in range(5 * options.repeats):
        random = np.random.default_rng([options.seed, index])
        atoms, light, again, dark = any_frames(random)
        joined = np.vstack([atoms, light, dark]), np.hstack([atoms, light])
        tally("raw frames", (atoms, light, *joined), "finished images, not")
        lists = [atoms, light, again], [light, again, atoms], [light, again]
        tally("wrong lists of frames", lists, "finished images, not")
        image = random.choice([variety.formula_crop, variety.formula_cloud])(random).image
        stretched = (255 * (image - image.min()) / np.ptp(image)).round().astype(np.uint8)
        cut = (255 * image.clip(0) / image.max()).round().astype(np.uint8)
        grey = stretched, cut, (8000 * image + 20000).astype(np.uint16)
        tally("finished images in grey levels", grey, "a raw camera frame, or several")
    for (kind, outcome), count in counts.items():
        print(f"{kind}, {outcome}: {count}")


def any_frames(random):
    """Atoms, light, light again and dark by plain formulas, from 60 photons a pixel upwards."""
    uniform, (rows, columns) = random.uniform, random.integers(130, 420, 2)
    y, x = np.ogrid[:rows, :columns]
    waist, photons = uniform(0.15, 0.7) * min(rows, columns), between(60, 30_000, random)

    def squared_radius(size, aspect):
        dx, dy = x - columns * uniform(0.42, 0.58), y - rows * uniform(0.42, 0.58)
        return (dx / size) ** 2 + (dy / size / aspect) ** 2

    square = squared_radius(waist, uniform(0.7, 1.3))
    gaussian, flat_top = np.exp(-2 * square), np.exp(-2 * square ** uniform(1.5, 4))
    iris = gaussian ** uniform(0, 0.6) / (1 + square**40)
    beam = random.choice([gaussian, flat_top, iris, gaussian**0], p=[3 / 6, 1 / 6, 1 / 6, 1 / 6])
    ripples = np.sin(x * uniform(-0.5, 0.5) + y * uniform(-0.5, 0.5))
    beam *= photons * (1 + random.choice([0, 0.05, 0.15]) * ripples)
    cloud = np.maximum(1 - squared_radius(waist * uniform(0.2, 0.7), uniform(0.4, 1)), 0) ** 1.5
    light = np.array([beam * np.exp(-uniform(0.5, 3) * cloud), beam, beam, 0 * beam])
    if random.random() < 0.15:  # even noise, as a script might draw it
        light = random.normal(light, photons * uniform(0.003, 0.03))
    else:
        light = random.normal(random.poisson(light), uniform(0, 12))
    values = random.choice([0.25, 1, 2]) * light + random.choice([0, 100, 500])
    counts = values.round().clip(0, 65535).astype(np.uint16)
    eight_bits = (counts * (uniform(150, 250) / counts.max())).round().astype(np.uint8)
    return [counts, values, counts / 65535, eight_bits][random.integers(4)]


def atoms(options):
    model, each = load_model(), 0.93**2 / SPECIES["Rb87"].cross_section_um2
    print("halo  magnification  mean error  worst")
    for halo, size in itertools.product((0, 0.05, 0.25), (0.4, 1)):
        errors = []
        for seed in itertools.product([options.seed], range(options.repeats // 2)):
            lab = Lab(halo=(halo, halo), peak=(2, 2))
            framing = Framing((488, 648), 300, 240, 43, size)
            frames = camera.frames(Scene.draw(["longitudinal"], seed, lab), framing)
            # The same seed gives the same cloud, halo and lumps.
            clean = Scene.draw(["longitudinal"], seed, replace(lab, fringes=NONE, noise=NONE))
            true = each * camera.image(clean, framing).sum()
            found = model.predict(frames, 43, pixel_um=0.93, species="Rb87").cloud.atoms
            errors.append(found / true - 1)
        print(f"{halo:4}  {size:13}  {np.mean(errors):+10.1%}  {max(errors, key=abs):+.1%}")


def errors(options):
    model, ratios = load_model(), []
    print("noise  depth  magnification  angle  scatter  position_error  ratio")
    random = np.random.default_rng(options.seed)
    for seed in itertools.product([options.seed], range(40)):
        noise, size = between(0.02, 0.15, random), between(0.5, 2, random)
        depth, peak, angle = random.uniform([0.3, 1.2, -90], [0.8, 2.5, 90])
        lab = Lab(noise=(noise, noise), peak=(peak, peak), lumps=NONE, fringes=NONE, halo=NONE)
        scene = Scene.draw(["longitudinal"], seed, lab.focused(random))
        scene = replace(scene, dips=(replace(scene.dips[0], depth=depth),))
        side = round(200 * size)
        framing = Framing((side, side), side / 2, side / 2, angle, size)
        answers = [
            model.predict(camera.image(scene, framing), angle) for _ in range(options.repeats)
        ]
        found = [answer.excitations[0] for answer in answers if answer.count == 1]
        if len(found) > options.repeats / 2:
            scatter = np.std([one.position for one in found], ddof=1)
            stated = np.mean([one.position_error for one in found])
            ratios.append(scatter / stated)
            case = f"{noise:5.2f}  {depth:5.2f}  {size:13.2f}  {angle:5.0f}"
            print(f"{case}  {scatter:7.3f}  {stated:14.3f}  {ratios[-1]:5.2f}")
    low, middle, high = np.percentile(ratios, [0, 50, 100])
    print(f"Ratio in {len(ratios)} cases: {low:.2f} to {high:.2f}, median {middle:.2f}.")


def speed(options):
    describe("units", UNITS)
    describe("region", UNITS + "region = [400, 300, 760, 660]\n")
    large = io.BytesIO()
    np.save(large, Scene.draw(["longitudinal"], 1).frames((1024, 1280), 0))
    crop = (SAMPLES / "longitudinal.npy").read_bytes()
    with serving() as server:
        connection = HTTPConnection("127.0.0.1", server.port)
        for name, body, queries in (
            ("crop", crop, ("apparatus=none&angle=0", "apparatus=units")),
            ("1024 x 1280 frames", large.getvalue(), ("apparatus=units", "apparatus=region")),
        ):
            times = {query: [] for query in queries}
            for query in queries * (10 * options.repeats):
                start = time.perf_counter()
                connection.request("POST", f"/predict?{query}", body)
                assert json.load(connection.getresponse())["status"] == "ok"
                times[query].append(1e3 * (time.perf_counter() - start))
            print(
                name, *(f"{query}: {np.median(ms):.3f} ms" for query, ms in times.items()), sep="; "
            )


def trap(options):
    def run(*words):
        command = [sys.executable, "-m", "gaborscope_cli", *map(str, words), "--jobs", options.jobs]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout

    for name in options.traps:
        home, simulate = describe(name, TRAPS[name]), ("simulate", "--physics", "--apparatus", name)
        own, fresh, start = home / f"{name}.npz", home / f"fresh_{name}.npz", os.times()
        print(run(*simulate, own), end="")
        run("train", own, "--name", name)
        _, _, user, system, wall = np.subtract(os.times(), start)
        print(f"simulate and train: {wall:.0f} s, and {user + system:.0f} s of CPU")
        run(*simulate, fresh, "--count", options.count, "--seed", options.seed)
        for model in name, "physics":
            print(f"{model}: {right_by_shot(load_model(model), fresh)}")
            print(*re.findall("Accuracy.*", run("evaluate", fresh, "--model", model)), "of labels")


def right_by_shot(model, path):
    """A shot is right if it gets a verdict with the true count, and every kind is right."""
    is_right, counts = [], []
    with np.load(path) as data:
        labels, shots, states = data["excitation_label"], data["excitation_shot"], data["group"]
        for index, angle in enumerate(data["angle"]):
            answer = model.predict(data[f"images/{index}"], angle)
            found, true = [one.label for one in answer.excitations], labels[shots == index].tolist()
            is_right.append(answer.status in VERDICTS and found == true)
            counts.append(min(len(true), 4))
    # The pictures of one state share their mistakes, so the error is that over states.
    by_state, by_count = (pd.Series(is_right).groupby(key).mean() for key in (states, counts))
    each = ", ".join(f"{share:.1%} with {count}" for count, share in by_count.items())
    return f"{np.mean(is_right):.1%} ± {by_state.sem():.1%} of shots; {each} or more excitations"


def describe(name, text):
    home = Path(os.environ["GABORSCOPE_HOME"])
    (home / "apparatus").mkdir(exist_ok=True)
    (home / "apparatus" / f"{name}.toml").write_text(text)
    return home


def main():
    parts = {part.__name__: part for part in (raw, atoms, errors, speed, trap)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*parts])
    parser.add_argument("--repeats", type=int, default=60)
    parser.add_argument("--count", type=int, default=1600, help="fresh shots of each trap")
    parser.add_argument("--traps", nargs="+", default=[*TRAPS])
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--jobs", default="2")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["GABORSCOPE_HOME"] = home
        for name in options.parts:
            parts[name](options)


if __name__ == "__main__":
    main()
