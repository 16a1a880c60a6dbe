"""How often a simulated shot is recognised in another form, and alike shots are taken for one.

python benchmarks/identity.py [--pairs N] [--shots N]
"""

import argparse
import time
from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from gaborscope.arrays import Array
from gaborscope.images.shot import Shot
from gaborscope_service.log.pixels import pack_image, unpack_image
from gaborscope_training.identity.matching import Identities
from gaborscope_training.identity.views import CLOUD, processed, signature_of
from gaborscope_training.simulation.lab import Lab
from gaborscope_training.simulation.scene import Scene

KINDS = ("longitudinal", "partial", "vortex")
FIRST_SEED = 1000
Pair = tuple[str, Array | None, Array | None]


def crop(image: Array, angle: float | None = None, counts: float | None = None) -> Array | None:
    return processed(Shot.of(image, angle, counts), CLOUD)


def one_shot(seed: int) -> Iterator[Pair]:
    random, kinds = np.random.default_rng(seed), [KINDS[seed % 3]]
    scene, cigar = Scene.draw(kinds, seed), Lab(radius_x=(220, 221), aspect=(0.2, 0.2))
    cameras = {
        "usual cloud": scene.frames((300, 340)),
        "0.4 times as large": scene.frames((300, 340), magnification=0.4),
        "1.7 times as large": scene.frames((400, 440), magnification=1.7),
        "cigar of 440 x 88 px": Scene.draw(kinds, seed, cigar).frames((500, 560)),
    }
    for name, frames in cameras.items():
        given = crop(frames, 43)
        yield f"{name}, angle given or found", given, crop(frames)
        yield f"{name}, any wrong angle", given, crop(frames, random.uniform(-90, 90))
        if given is not None and name == "usual cloud":
            yield (
                f"{name}, the first release's crop",
                given,
                processed(Shot.of(frames), f"{CLOUD}@"),
            )
            yield f"{name}, saturation_counts or none", given, crop(frames, 43, 3000)
            stretch, middle = np.diag(random.uniform(0.96, 1.04, 2)), np.array(given.shape) / 2
            offset = middle - stretch @ middle + random.uniform(-2, 2, 2)
            moved = ndimage.affine_transform(given, stretch, offset, order=1)
            yield f"{name}, fitted 2 px and 4% off", given, moved


def two_shots(seed: int) -> Iterator[Pair]:
    random = np.random.default_rng(seed)
    cloud = Scene.draw([KINDS[seed % 3]], seed, Lab(noise=(0, 0), masked_share=0)).crop()
    y, x = np.indices(cloud.shape)
    squares = [(x - a) ** 2 + (y - b) ** 2 for a, b in random.uniform(45, 105, (4, 2))]
    dust = sum(0.15 * np.cos(square / 40) * np.exp(-square / 400) for square in squares)
    for name, still, noise in ("noise 0.01", cloud, 0.01), ("the same dust", cloud + dust, 0.03):
        first, second = still + noise * random.standard_normal((2, *cloud.shape))
        yield f"TWO shots of one cloud, {name}", crop(first), crop(second)
    light = random.poisson(1500, cloud.shape)
    atoms = random.poisson(1500 * np.exp(-0.4 * cloud), (2, *cloud.shape))
    first, second = (crop(np.stack([one, light, 0 * light])) for one in atoms)
    yield "TWO shots of one cloud, one light frame", first, second


def identities(signatures: list[Array]) -> Identities:
    return Identities(np.zeros(len(signatures), np.uint64), {CLOUD: np.array(signatures)})


def print_pairs(count: int) -> None:
    verdicts: dict[str, list[tuple[bool, bool]]] = {}
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        for name, first, second in (*one_shot(seed), *two_shots(seed)):
            if first is not None and second is not None:
                logged = unpack_image(pack_image(second))
                both = identities([signature_of(first, CLOUD), signature_of(logged, CLOUD)])
                verdict = len({*both.shots}) == 1, len({*both.suspects}) == 1
                verdicts.setdefault(name, []).append(verdict)
    print(f"{'':56}pairs  merged  merged or kept together")
    for name, rows in verdicts.items():
        merged, together = np.sum(rows, axis=0)
        print(f"{name:56}{len(rows):5}{merged:8}{together:8}")


def print_crowd(count: int) -> None:
    """Every hundredth shot comes a second time, cropped at another angle."""
    signatures, again = [], []
    for seed in range(count):
        image = Scene.draw([KINDS[seed % 3]], (FIRST_SEED, seed)).crop()
        signatures.append(signature_of(image, CLOUD))
        if seed % 100 == 0:
            again.append(signature_of(crop(image, 20), CLOUD))
    for size in count // 10, count:
        started, crowd = time.process_time(), identities(signatures[:size] + again[: size // 100])
        shots, suspects = crowd.shots, crowd.suspects
        print(
            f"{size:,} shots in {time.process_time() - started:.1f} s of CPU: "
            f"{np.sum(shots[:size:100] == shots[size:])} of {size // 100} copies found, "
            f"{size - len({*shots[:size]})} others merged, "
            f"{size - len({*suspects[:size]})} others kept together"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=100)
    parser.add_argument("--shots", type=int, default=30_000, help="A multiple of 1,000.")
    options = parser.parse_args()
    print_pairs(options.pairs)
    print_crowd(options.shots)
