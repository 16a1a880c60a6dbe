"""Score and time the model `cores` against scikit-image's `blob_log`, on simulated clouds.

    python benchmarks/cores.py [--clouds 600] [--seed 9173]

Each cloud is its own Gross-Pitaevskii state, and its truth is the phase. The peer sees the density
over its own blur, and gets the threshold that suits these very images best.
"""

import argparse
import time
import timeit
from functools import partial

import numpy as np
from scipy.ndimage import gaussian_filter
from skimage.feature import blob_log
from threadpoolctl import threadpool_limits

from gaborscope import load_model
from gaborscope_training.simulation.core_shots import (
    plain_cloud,
    plain_shot,
    poor_shot,
)

WITHIN_PX, INSIDE_RADII = 3.0, 0.8
BLUR_PX = 8
# The peer's errors are printed for each, to show that its best lies among them.
THRESHOLDS = 0.27, 0.29, 0.31, 0.33
# The σ of cores from 2 to 15 px across.
SCALES = {"min_sigma": 1.0, "max_sigma": 6.4, "num_sigma": 6, "log_scale": True}


def ours(model, image):
    return np.array([(core.x, core.y) for core in model.predict(image).excitations]).reshape(-1, 2)


def theirs(image, threshold=0.2):
    smooth = gaussian_filter(image, BLUR_PX)
    holes = np.where(smooth > 0.15 * smooth.max(), 1 - image / np.maximum(smooth, 1e-6), 0)
    return blob_log(holes, threshold=threshold, **SCALES)[:, 1::-1]


def tally(shot, points):
    """Return the cores found, missed and invented inside the cloud, and if it wrongly got any."""
    found, cores = shot.paired(points, WITHIN_PX)
    is_inside = shot.distance(shot.cores) < INSIDE_RADII
    invented = (shot.distance(np.delete(points, found, axis=0)) < INSIDE_RADII).sum()
    hits = is_inside[cores].sum()
    return hits, is_inside.sum() - hits, invented, len(points) > 0 and not len(shot.cores)


def totals(shots, find):
    return np.sum([tally(shot, find(shot.image)) for shot in shots], axis=0)


def compare(model, shots):
    report(f"cores, on the first {len(shots)}", totals(shots, partial(ours, model)), shots)
    for threshold in THRESHOLDS:
        counts = totals(shots, partial(theirs, threshold=threshold))
        report(f"blob_log there, at {threshold}", counts, shots)


def report_places(model, shots):
    misses, errors = [], []
    for shot in shots:
        answers = model.predict(shot.image).excitations
        table = np.reshape([(one.x, one.y, one.position_error) for one in answers], (-1, 3))
        found, cores = shot.paired(table[:, :2], WITHIN_PX)
        misses += [*np.abs(table[found, :2] - shot.cores[cores])]
        errors += [*table[found, 2:]]
    within = [np.mean(np.less(misses, times * np.array(errors))) for times in (1, 2)]
    print(
        f"  x and y: off by a median {np.median(misses):.2f} px; "
        f"{within[0]:.0%} within position_error, {within[1]:.0%} within twice that"
    )


def report(name, counts, shots):
    hits, missed, invented, alarms = counts
    empty = sum(not len(shot.cores) for shot in shots)
    print(
        f"  {name}: {missed} of {hits + missed} missed, {invented} invented, "
        f"F1 {2 * hits / (2 * hits + missed + invented):.4f}; {alarms} of {empty} empty got a core"
    )


def milliseconds(function):
    """Return the processor's time, which other programs do not add to."""
    function()
    return 1e3 * min(timeit.repeat(function, number=1, repeat=12, timer=time.process_time))


def box_with(count, side, random):
    """Return a square box with cores 5 px across, on a grid, under noise of 3%."""
    y, x = np.ogrid[:side, :side]
    image = gaussian_filter(
        1.0 * (np.maximum(abs(x - side / 2), abs(y - side / 2)) < 0.42 * side), 2
    )
    steps = np.linspace(0.15 * side, 0.85 * side, int(np.ceil(np.sqrt(count))))
    for at_x, at_y in [(a, b) for a in steps for b in steps][:count]:
        image *= 1 - 0.85 * np.exp(-((x - at_x) ** 2 + (y - at_y) ** 2) / 9)
    return image + random.normal(0, 0.03, image.shape)


def report_speed(model, random):
    for side, count in (128, 10), (256, 3), (256, 300):
        image = box_with(count, side, random)
        own = milliseconds(lambda image=image: model.predict(image))
        peer = milliseconds(lambda image=image: theirs(image))
        print(
            f"{image.shape}, {model.predict(image).count} of {count} cores: "
            f"{own:.2f} ms, blob_log {peer:.1f} ms, {peer / own:.1f} times"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clouds", type=int, default=600)
    parser.add_argument("--seed", type=int, default=9173)
    options, model = parser.parse_args(), load_model("cores")
    report_speed(model, np.random.default_rng(options.seed))
    random = np.random.default_rng([options.seed, 1])
    clouds = [plain_cloud(random) for _ in range(options.clouds)]
    plain = [plain_shot(cloud, random) for cloud in clouds]
    poor = [poor_shot(cloud, random) for cloud in clouds]
    # It takes many empty clouds to tell one in a hundred.
    for cloud in (plain_cloud(random, 0) for _ in range(options.clouds // 2)):
        plain.append(plain_shot(cloud, random))
        poor.append(poor_shot(cloud, random))
    for name, shots in ("Good optics", plain), ("Poor optics and faults", poor):
        print(name)
        report("cores", totals(shots, partial(ours, model)), shots)
        report_places(model, shots)
    print("Good optics, against the peer")
    compare(model, plain[: options.clouds])


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
