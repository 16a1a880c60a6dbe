import numpy as np
import pytest

from gaborscope_training.simulation.condensate import Condensate, windings
from gaborscope_training.simulation.released import release
from gaborscope_training.simulation.trap import Trap

SMALL = Trap("Rb87", (20, 110, 130), 6e4, 10)


@pytest.fixture(scope="module")
def condensate():
    return Condensate(SMALL)


def test_nists_trap_has_its_chemical_potential_and_size():
    trap = Trap()
    assert trap.chemical_potential_hz == pytest.approx(1100, rel=0.02)
    assert trap.released_radii[0] * trap.unit_um / 0.93 == pytest.approx(66, rel=0.05)


def test_a_thin_cigar_expands_as_castin_and_dum_say():
    trap = Trap("Na23", (1, 200, 200), 1e6, 10)
    turns = 2 * np.pi * 200 * 0.01
    assert trap.released_radii[1] / trap.radii[1] == pytest.approx(np.hypot(1, turns), rel=0.002)


def test_the_ground_state_rests_in_the_trap_and_keeps_its_atoms_in_flight(condensate):
    density = np.abs(condensate.ground) ** 2
    assert np.abs(condensate.hold(condensate.ground, 20)) ** 2 == pytest.approx(density, abs=0.02)
    flown = np.abs(condensate.release(condensate.ground)) ** 2
    assert flown.sum() == pytest.approx(density.sum(), rel=1e-3)


def test_a_phase_that_rises_from_x_towards_y_winds_once():
    y, x = np.ogrid[-3.5:4, -3.5:4]
    assert windings(x + 1j * y).sum() == windings(x + 1j * y)[3, 3] == 1
    assert windings(x - 1j * y).sum() == -1


@pytest.mark.parametrize("seed", range(3))
def test_a_vortex_has_an_empty_core_and_shoulders_that_show_its_flow(condensate, seed):
    cloud = release(condensate, ["vortex"], np.random.default_rng(seed))
    (core,), step = cloud.truths, 1.3 * cloud.dip_width
    assert cloud.at(np.array([core.x]), np.array([core.y])) < 0.05
    x, y = core.x + np.array([-step, step]), core.y + np.array([[-0.2], [0.2]])
    (bottom_left, bottom_right), (top_left, top_right) = cloud.at(x, y)
    assert (top_left * bottom_right > top_right * bottom_left) == (core.variant != "clockwise")


def test_two_dimensions_give_the_cloud_that_three_do():
    trap, x = Trap("Rb87", (45, 110, 130), 4e4, 4), np.linspace(-0.8, 0.8, 9)
    flat, solid = (Condensate(trap, dimensions) for dimensions in (2, 3))
    one, other = (
        release(each, [], np.random.default_rng(1)).at(x, 0 * x) for each in (flat, solid)
    )
    assert one == pytest.approx(other, abs=0.08)
