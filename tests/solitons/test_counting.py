from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from gaborscope import load_model
from gaborscope_training.simulation.lab import Lab
from gaborscope_training.simulation.scene import Scene


@pytest.mark.parametrize("count", [0, 1, 2, 3])
def test_excitations_are_counted_and_placed(count):
    model, counted, placed = load_model(), 0, 0
    for seed in range(40):
        scene = Scene.draw(["longitudinal"] * count, (count, seed), Lab(odd_share=0))
        answer = model.predict(scene.crop())
        truth = [scene.x + dip.position for dip in scene.dips]
        counted += answer.count == count
        placed += [found.x for found in answer.excitations] == pytest.approx(truth, abs=2.5)
        assert answer.status == ("no_excitation", "ok", "several")[min(answer.count, 2)]
    # Lumps and a neighbour's shoulder can move a shallow dip's deepest point.
    assert counted >= 38 and placed >= 36


def test_each_of_several_has_its_own_class():
    scene = Scene.draw(["vortex", "longitudinal"], 3, Lab(lumps=(0, 0), odd_share=0))
    vortex = replace(scene.dips[0], twist=-1.8, sech=False)
    answer = load_model().predict(replace(scene, dips=(vortex, scene.dips[1])).crop())
    assert [found.label for found in answer.excitations] == ["vortex", "longitudinal"]
    assert answer.label == ""


@pytest.mark.parametrize("masked", [0, 1])
def test_fringes_are_not_solitons_and_do_not_hide_one(masked):
    model, lab = load_model(), Lab(fringes=(0.3, 0.3), masked_share=masked, odd_share=0)
    for count in 0, 1:
        images = (Scene.draw(["longitudinal"] * count, seed, lab).crop() for seed in range(50))
        assert sum(model.predict(image).count == count for image in images) >= 49


@given(gain=st.floats(1e-9, 1e15), offset=st.floats(-1000, 1000))
def test_features_do_not_change_with_gain_or_offset(gain, offset):
    model, image = load_model(), Scene.draw(["partial"], 5).crop().astype(float)
    plain, scaled = model.tabularize(image), model.tabularize((image + offset) * gain)
    assert plain.status == "ok"
    assert scaled.features == pytest.approx(plain.features, rel=1e-3, abs=1e-3)


@given(
    st.tuples(st.integers(1, 3), array_shapes(min_dims=2, max_dims=2, min_side=16, max_side=90))
    .map(lambda sizes: (sizes[0], *sizes[1]))
    .flatmap(lambda shape: arrays(st.sampled_from(["u1", "i4", "f2", "f8", "?"]), shape))
)
def test_an_arbitrary_array_gets_a_status_and_no_class(values):
    answer = load_model().explain(values)
    assert answer.label == ""
    assert np.isfinite([*answer.features.values()]).all()


ROW, COLUMN = np.mgrid[:132, :164]
SMOOTH_CLOUD = 2 * np.maximum(1 - ((COLUMN - 82) / 66) ** 2 - ((ROW - 66) / 56) ** 2, 0) ** 1.5


@pytest.mark.parametrize("healing_length", [2, 4, 6])
@pytest.mark.parametrize("column", [60, 82])
def test_a_textbook_black_soliton_is_longitudinal(healing_length, column):
    answer = load_model().predict(SMOOTH_CLOUD * np.tanh((COLUMN - column) / healing_length) ** 2)
    assert answer.label == "longitudinal"
    assert answer.excitations[0].x == pytest.approx(column, abs=1.5)


@pytest.mark.parametrize("size", [3, 5, 8])
def test_a_round_hole_is_no_soliton(size):
    hole = np.exp(-((COLUMN - 90) ** 2 + (ROW - 60) ** 2) / (2 * size**2))
    assert load_model().predict(SMOOTH_CLOUD * (1 - hole)).count == 0


@pytest.mark.parametrize("half_width", [30, 40, 50])
def test_the_walls_of_a_box_trap_are_no_solitons(half_width):
    box = (abs(COLUMN - 82) < half_width) & (abs(ROW - 66) < 35)
    noise = np.random.default_rng(0).normal(0, 0.05, box.shape)
    assert load_model().predict(box + noise).count == 0
