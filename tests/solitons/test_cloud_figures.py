import math
from dataclasses import replace

import numpy as np
import pytest

from gaborscope import load_model
from gaborscope.images.shot import Shot
from gaborscope.plots.picture import ExplainedShot, plots_of
from gaborscope_training.simulation import camera
from gaborscope_training.simulation.camera import Framing
from gaborscope_training.simulation.lab import NONE, Lab
from gaborscope_training.simulation.scene import Scene

Y, X = np.ogrid[:400, :520]


def condensate(x, y, radius_x, radius_y):
    return 2 * np.maximum(1 - ((X - x) / radius_x) ** 2 - ((Y - y) / radius_y) ** 2, 0) ** 1.5


def frames_of(depth):
    """The probe is 3% weaker in the atoms frame."""
    light = np.array([0.97 * np.exp(-depth), 1 + 0 * depth, 0 * depth])
    return np.random.default_rng(0).poisson(2000 * light + 100).astype(np.uint16)


@pytest.mark.parametrize("halo", [0, 0.2])
def test_the_atoms_are_counted_with_their_halo_and_without_another_cloud(halo):
    own = condensate(230, 200, 60, 40)
    own += halo * np.exp(-(((X - 230) / 90) ** 2) - ((Y - 200) / 60) ** 2)
    frames = frames_of(own + condensate(440, 90, 25, 25))
    cloud = load_model().predict(frames, 0, pixel_um=(1, 1.5), species="Na23").cloud
    cross_section = 3 * 0.589**2 / math.tau
    assert cloud.atoms == pytest.approx(own.sum() * 1.5 / cross_section, rel=0.03)
    assert (cloud.x, cloud.y) == pytest.approx((230, 200), abs=0.5)
    assert (cloud.radius_x, cloud.radius_y, cloud.peak) == pytest.approx((60, 40, 2), rel=0.08)


def test_fine_fringes_do_not_pass_for_a_halo():
    lab, framing = Lab(halo=NONE, peak=(2, 2)), Framing((488, 648), 300, 240, 43, 0.4)
    frames = camera.frames(Scene.draw(["longitudinal"], 12, lab), framing)
    clean = Scene.draw(["longitudinal"], 12, replace(lab, fringes=NONE, noise=NONE))
    cloud = load_model().predict(frames, 43, pixel_um=1, cross_section_um2=1).cloud
    assert cloud.atoms == pytest.approx(camera.image(clean, framing).sum(), rel=0.03)


def test_the_cores_model_counts_the_atoms_too():
    own = condensate(230, 200, 90, 70)
    cloud = load_model("cores").predict(frames_of(own), pixel_um=2, cross_section_um2=0.1).cloud
    assert cloud.atoms == pytest.approx(own.sum() * 40, rel=0.03)
    # A Thomas-Fermi cloud has 30% of its peak at 0.743 radii.
    assert (cloud.radius_x, cloud.radius_y) == pytest.approx((0.743 * 90, 0.743 * 70), rel=0.04)


def test_an_image_in_another_unit_has_no_atom_number():
    cloud = (
        load_model().predict(500 * condensate(230, 200, 60, 40), pixel_um=1, species="Rb87").cloud
    )
    assert (cloud.atoms, cloud.peak) == pytest.approx((0, 1000), rel=0.02)


def test_the_picture_says_which_cloud_was_measured():
    model, depth = load_model(), condensate(230, 200, 60, 40) + condensate(440, 90, 25, 25)
    plots = plots_of(model, ExplainedShot.of(model, Shot.of(frames_of(depth), 0)))
    assert "Which cloud was measured" in [plot.title for plot in plots]


@pytest.mark.parametrize("noise", [0.03, 0.12])
def test_the_error_of_a_position_is_its_scatter(noise):
    lab = Lab(noise=(noise, noise), peak=(2, 2), lumps=NONE, fringes=NONE, halo=NONE, blur=(1, 1))
    scene, model = Scene.draw(["longitudinal"], 100, lab), load_model()
    scene = replace(scene, dips=(replace(scene.dips[0], depth=0.6),))
    images = (camera.image(scene, Framing((150, 180), 90, 75)) for _ in range(60))
    found = [model.predict(image, 0).excitations[0] for image in images]
    scatter = np.std([one.position for one in found])
    assert 1 / 1.5 < scatter / np.mean([one.position_error for one in found]) < 1.5
