from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from gaborscope import load_model
from gaborscope.apparatus import Apparatus
from gaborscope.features.cores.cloud import MOST_PIXELS
from gaborscope.images.shot import Shot
from gaborscope_training.simulation.condensate import Condensate
from gaborscope_training.simulation.core_shots import plain_shot
from gaborscope_training.simulation.flat_traps import FlatTrap
from gaborscope_training.simulation.lab import Lab
from gaborscope_training.simulation.released import release
from gaborscope_training.simulation.scene import Scene
from gaborscope_training.simulation.trap import Trap
from gaborscope_training.simulation.vortices import stirred

THREE = np.array([(42.3, 70.6), (88.8, 112.4), (111.5, 53.2)])


def places(answer):
    return np.array([(core.x, core.y) for core in answer.excitations])


@pytest.mark.parametrize("shape", ["pancake", "box", "ring"])
@pytest.mark.parametrize("width", [2.5, 6, 14])
def test_cores_of_any_width_are_placed_in_any_trap(cores, cloud_with, shape, width):
    answer = cores.predict(cloud_with(THREE, width, shape))
    assert (answer.status, answer.count) == ("several", 3)
    assert places(answer) == pytest.approx(THREE, abs=0.2 + 0.08 * width)
    for core in answer.excitations:
        assert (core.label, core.variant, core.probability) == ("core", "", 1)
        assert core.width == pytest.approx(width, rel=0.3) and 0.55 < core.depth < 0.95
        assert core.position == pytest.approx(core.x - 80, abs=2)
    assert cores.predict(cloud_with((), width, shape)).status == "no_excitation"


def test_a_core_on_a_slope_is_not_placed_uphill(cores, cloud_with):
    outer = np.array([(35.0, 75.0), (80.0, 30.0), (112.0, 107.0)])
    assert places(cores.predict(cloud_with(outer, 10))) == pytest.approx(outer, abs=0.8)


def test_the_position_error_is_about_the_scatter_that_noise_makes(cores, cloud_with):
    noises = np.random.default_rng(1).normal(0, 0.15, (30, 150, 160))
    found = [cores.predict(cloud_with(THREE, 7, "box") + one).excitations[1] for one in noises]
    scatter = np.std([core.position for core in found])
    assert 0.5 < np.mean([core.position_error for core in found]) / scatter < 2


def test_the_middle_of_a_ring_is_no_candidate(cores, cloud_with):
    candidates = cores.read(Shot.of(cloud_with([(80, 75)] * 3, 26, "box"))).candidates
    assert not (np.hypot(*(candidates.places[:, :2] - (80, 75)).T) < 3).any()


def test_the_cores_found_are_where_the_phase_winds(cores):
    random = np.random.default_rng(1)
    shot = plain_shot(stirred(FlatTrap(40, steepness=20), 12, 0.06, random), random)
    points = places(cores.predict(shot.image))
    assert len(shot.cores) == len(points) == len(shot.paired(points, 0.3 * shot.width)[0]) == 12


def test_frames_a_region_and_oblong_pixels_give_the_callers_pixels(cores, cloud_with):
    depth = cloud_with(THREE, 7, size=(500, 600))
    frames = np.array([2000 * np.exp(-depth), np.full(depth.shape, 2000), 0 * depth]) + 100
    shot = Shot.of(np.random.default_rng(0).poisson(frames).astype(np.uint16))
    shot = replace(shot, apparatus=Apparatus(region=(10, 5, 400, 300)))
    assert places(cores.prediction(cores.read(shot))) == pytest.approx(THREE, abs=0.6)
    binned = replace(Shot.of(depth[::2]), apparatus=Apparatus(pixel_um=(1, 2)))
    assert places(cores.prediction(cores.read(binned))) == pytest.approx(THREE / (1, 2), abs=0.6)


def test_missing_and_dead_pixels_are_no_cores(cores, cloud_with):
    image = cloud_with(THREE)
    image[80:86, 70:76], image[60, 75], image[95] = np.nan, 0, 0
    assert places(cores.predict(image)) == pytest.approx(THREE, abs=0.6)


def test_failed_shots_have_the_usual_statuses(cores, cloud_with):
    noise = np.random.default_rng(0).normal(0, 1, (3, 100, 100))
    assert cores.predict(noise[0]).status == "no_atoms"
    assert cores.predict(100 + noise).status == "no_light"
    assert cores.predict(cloud_with(THREE)[:, 80:]).status == "clipped"
    assert cores.predict(np.minimum(cloud_with(), 0.8)).status == "saturated"


@pytest.mark.parametrize(("zoom", "size"), [(1, (150, 160)), (1, (900, 1200)), (6, (150, 160))])
def test_the_stored_image_is_small_and_reads_the_same(cores, cloud_with, zoom, size):
    first = cores.read(Shot.of(ndimage.zoom(cloud_with(THREE, size=size), zoom, order=1)))
    again = cores.read(Shot.of(first.image))
    assert first.image.size <= min(MOST_PIXELS, 40_000 * zoom**2) and len(first.rows) == 3
    assert np.array(again.rows) == pytest.approx(np.array(first.rows), rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("model", ["solitons", "solitons:1", "physics"])
@pytest.mark.parametrize("shape", ["pancake", "box", "ring"])
def test_a_model_for_stripes_sends_cores_to_the_model_for_them(cloud_with, model, shape):
    answer = load_model(model).predict(cloud_with(THREE, 7, shape))
    assert (answer.status, answer.count) == ("unfamiliar", 0) and "`cores`" in answer.message


def test_stripes_dust_and_a_cigars_vortex_are_no_cores(cores):
    random, stripes = np.random.default_rng(0), load_model()
    vortex = Scene.of(release(Condensate(Trap()), ["vortex"], random), 64, Lab(), random).crop()
    for image in vortex, Scene.draw(["longitudinal"], 0).crop():
        assert (stripes.predict(image).count, cores.predict(image).count) == (1, 0)
    dusty = (Scene.draw([], seed, Lab(dust=(0.3, 0.5))).crop() for seed in range(30))
    assert not any("`cores`" in stripes.predict(image).message for image in dusty)


def test_a_flat_topped_probe_beam_is_no_box(cores):
    y, x = np.ogrid[:200, :200]
    beam = 5000 * np.exp(-2 * (np.hypot(x - 100, y - 100) / 70) ** 6)
    answer = cores.predict(np.random.default_rng(0).poisson(beam + 20).astype(np.uint16))
    assert (answer.status, "raw camera frame" in answer.message) == ("unfamiliar", True)


def test_a_gaussian_cloud_without_noise_is_no_beam(cores):
    y, x = np.ogrid[:200, :200]
    hole = 1 - 0.9 * np.exp(-((x - 110) ** 2 + (y - 95) ** 2) / 12)
    assert cores.predict(np.exp(-((x - 100) ** 2 + (y - 100) ** 2) / 2000) * hole).count == 1


def test_a_large_cloud_with_narrow_cores_is_not_called_empty():
    y, x = np.ogrid[:500, :500]
    image = 2 * np.maximum(1 - ((x - 250) / 230) ** 2 - ((y - 250) / 200) ** 2, 0) ** 1.5
    for at_x, at_y in (200, 210), (300, 260), (240, 320), (170, 290):
        image *= 1 - 0.85 * 0.5 ** (((x - at_x) ** 2 + (y - at_y) ** 2) * 4 / 5**2)
    answer = load_model().predict(image + np.random.default_rng(0).normal(0, 0.03, image.shape))
    assert answer.status == "unfamiliar" and "4 round holes" in answer.message
