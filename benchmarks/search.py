"""The full filter search, against the same 4,864 filters by scipy and by OpenCV."""

import time
from collections.abc import Callable
from itertools import product

import cv2
import numpy as np
from harness.direct_search import direct_response, kernel_factors
from threadpoolctl import threadpool_limits

from gaborscope.features.recipe import RECIPES
from gaborscope.features.solitons import quads
from gaborscope.images.shot import Shot
from gaborscope_training.simulation.scene import Scene

FILTERS = list(product(quads.SIGMAS_X, quads.SIGMAS_Y, quads.WAVENUMBERS))


def by_scipy(image: np.ndarray, gabor: tuple) -> float:
    return float(np.linalg.norm(direct_response(image, *gabor)))


def by_opencv(image: np.ndarray, gabor: tuple) -> float:
    along, across = kernel_factors(*gabor)
    padded = np.pad(image, [(len(along) // 2,) * 2, (len(across) // 2,) * 2])
    parts = (
        cv2.sepFilter2D(padded, -1, part.copy(), along, borderType=cv2.BORDER_CONSTANT)
        for part in (across.real, across.imag)
    )
    return float(np.hypot(*map(cv2.norm, parts)))


def timed(search: Callable[[], tuple], repeats: int = 1) -> tuple[tuple, float]:
    start = time.perf_counter()
    for _ in range(repeats):
        best = search()
    return best, (time.perf_counter() - start) / repeats


def compare(kind: str, seed: int) -> None:
    (found,) = RECIPES["paper"].read(Shot.of(Scene.draw([kind], seed).crop())).excitations
    image, column = found.crop.excess, found.response.x
    ours, quick = timed(lambda: quads.quad_transform(image, column, "full").filter, 1000)
    print(f"{kind}: ours {quick * 1e3:.3f} ms, with the winner's response")
    for norm in by_scipy, by_opencv:
        best, slow = timed(lambda norm=norm: max(FILTERS, key=lambda gabor: norm(image, gabor)))
        verdict = "the same filter" if best == ours else f"{best} against {ours}"
        print(f"  {norm.__name__}: {slow:.1f} s, {slow / quick:,.0f} times ours, {verdict}")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        for seed, kind in enumerate(["longitudinal", "partial", "vortex"], 100):
            compare(kind, seed)
