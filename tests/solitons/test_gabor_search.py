from itertools import product

import numpy as np
import pytest
from harness.direct_search import direct_response

from gaborscope.features.solitons import quads
from gaborscope.features.solitons.quads import quad_transform
from gaborscope.features.solitons.recipe import SolitonRecipe
from gaborscope.images.shot import Shot
from gaborscope_training.simulation.scene import Scene

FULL = SolitonRecipe(kept=("EGF",))


def excitation_in(image, recipe=FULL):
    (found,) = recipe.read(Shot.of(image)).excitations
    return found


def neighbours(values, chosen, reach):
    index = int(np.abs(values - chosen).argmin())
    return {values[0], values[-1], *values[max(index - reach, 0) : index + reach + 1]}


@pytest.mark.parametrize("kind", ["longitudinal", "partial", "vortex"])
def test_the_fourier_search_picks_the_filter_that_direct_convolution_does(kind):
    found = excitation_in(Scene.draw([kind], 1).crop())
    residual, chosen = found.crop.excess, found.response.filter
    # Its neighbours and the grid's corners. benchmarks/search.py tries all 4,864.
    rivals = product(
        neighbours(quads.SIGMAS_X, chosen.sigma_x, 1),
        neighbours(quads.SIGMAS_Y, chosen.sigma_y, 1),
        neighbours(quads.WAVENUMBERS, chosen.wavenumber, 1),
    )
    assert max(rivals, key=lambda f: np.linalg.norm(direct_response(residual, *f))) == chosen


def test_the_quadrant_norms_are_those_of_direct_convolution():
    found = excitation_in(Scene.draw(["vortex"], 2).crop())
    response = found.response
    direct = direct_response(found.crop.excess, *response.filter, "same")
    assert direct.real[response.y, response.x] == pytest.approx(direct.real.min(), rel=1e-3)
    expected = quads.quadrant_norms(direct, response.x, response.y, response.filter)
    assert response.quadrants == pytest.approx(expected, rel=2e-3)


def test_mirroring_swaps_the_quadrants():
    found = excitation_in(Scene.draw(["vortex"], 3).crop())
    residual, column = found.crop.excess, found.response.x
    top_left, top_right, bottom_left, bottom_right = found.response.quadrants
    left_right = quad_transform(residual[:, ::-1].copy(), 163 - column, "full").quadrants
    up_down = quad_transform(residual[::-1].copy(), column, "full").quadrants
    assert left_right == pytest.approx((top_right, top_left, bottom_right, bottom_left), rel=1e-3)
    assert up_down == pytest.approx((bottom_left, bottom_right, top_left, top_right), rel=1e-3)


def test_the_two_step_search_lands_beside_the_full_one_inside_the_grid():
    for seed in range(8):
        image = Scene.draw(["longitudinal"], seed).crop()
        full = excitation_in(image).response.filter
        quick = excitation_in(image, SolitonRecipe(kept=("EGF",), search="two_step"))
        assert quick.response.filter == pytest.approx(full, rel=0.15)
        assert quads.SIGMAS_X[0] < full.sigma_x < quads.SIGMAS_X[-1]
        assert quads.SIGMAS_Y[0] < full.sigma_y < quads.SIGMAS_Y[-1]
