from dataclasses import replace

import numpy as np
import pytest

from gaborscope import load_model
from gaborscope_training.simulation.condensate import Condensate
from gaborscope_training.simulation.lab import Lab
from gaborscope_training.simulation.outline import Gap, Outline
from gaborscope_training.simulation.released import release
from gaborscope_training.simulation.scene import Scene
from gaborscope_training.simulation.trap import Trap
from gaborscope_training.simulation.variety import Example

CAMERA = Lab(peak=(1.8, 1.8), lumps=(0.02, 0.02), noise=(0.03, 0.03))
TRAPS = {"wide": (Trap(), 65), "tall": (Trap("Na23", (20, 150, 150), 4e5, 40), 31)}


@pytest.fixture(scope="module", params=TRAPS)
def released(request):
    """An empty cloud, three with a soliton and three with a vortex, each at its own angle."""
    (trap, radius), random = TRAPS[request.param], np.random.default_rng(3)
    condensate, shots = Condensate(trap), []
    for kinds in [[]] + 3 * [["soliton"]] + 3 * [["vortex"]]:
        scene = Scene.of(release(condensate, kinds, random), radius, CAMERA, random)
        shots.append(Example.of(scene, scene.framing(random.uniform(-80, 80))))
    return shots


def test_ripples_are_not_counted_and_the_angle_is_not_needed(released):
    counts = [load_model().predict(shot.image).count for shot in released]
    assert counts == [len(shot.truths) for shot in released]


def test_physics_gives_the_kind_the_sense_and_the_core(released):
    for shot in released[1:]:
        (found,), (truth,) = (
            load_model("physics").predict(shot.image, shot.framing.angle).excitations,
            shot.truths,
        )
        assert (found.label, found.variant) == (truth.label, truth.variant)
        if truth.label == "vortex":
            assert np.hypot(found.x - truth.x, found.y - truth.y) < 0.2 * shot.scene.radius_y


def test_mirroring_a_vortex_reverses_its_flow(released):
    shot, physics = released[-1], load_model("physics")
    plain = physics.predict(shot.image, shot.framing.angle)
    mirrored = physics.predict(shot.image[::-1], -shot.framing.angle)
    senses = {plain.excitations[0].variant, mirrored.excitations[0].variant}
    assert senses == {"clockwise", "counterclockwise"}


def long_cloud(places, outline):
    scene = Scene.draw(["longitudinal"], 1, replace(CAMERA, blur=(0.5, 0.5), odd_share=0))
    dip = replace(scene.dips[0], width=1.8, depth=0.45, fade=0.0, bend=0.0, twist=0.0)
    dips = tuple(replace(dip, position=place) for place in places)
    scene = replace(scene, radius_x=190.0, radius_y=21.0, dips=dips, outline=outline)
    return Example.of(scene, scene.framing())


def test_narrow_stripes_are_found_in_a_long_lopsided_cloud_and_a_barriers_gap_is_none():
    gap = Gap(position=-0.2, width=0.045, depth=1.0, steepness=3, step=0.3, pile=0.6)
    shot = long_cloud([-95, 20, 31, 44, 90], Outline(slope=0.3, egg=0.1, gap=gap))
    found = [one.x for one in load_model().predict(shot.image).excitations]
    assert found == pytest.approx([truth.x for truth in shot.truths], abs=1)


@pytest.mark.parametrize(
    "fault",
    [
        {"fringes": (0.1, 0.1), "fringe_curvature": (0.002, 0.02)},
        {"dust": (0.3, 0.5)},
        {"column_noise": (0.05, 0.05)},
        {"stale_rows": (2, 6)},
    ],
    ids=lambda fault: next(iter(fault)),
)
def test_a_cameras_faults_neither_make_an_excitation_nor_hide_one(fault):
    model, lab = load_model(), Lab(odd_share=0, **fault)
    for count in 0, 1:
        images = (Scene.draw(["longitudinal"] * count, seed, lab).crop() for seed in range(50))
        assert sum(model.predict(image).count == count for image in images) >= 48


def test_a_shot_near_a_threshold_or_with_a_doubtful_angle_is_not_certain():
    lab = Lab(aspect=(1.0, 1.0), radius_x=(60, 60), lumps=(0.03, 0.03), odd_share=0)
    scene, model = Scene.draw(["longitudinal"], 2, lab), load_model()

    def answer(angle, **changes):
        even = replace(scene.dips[0], fade=0.0, twist=0.0, tilt=0.0, position=5.0, depth=0.4)
        changed = replace(scene, dips=(replace(even, **changes),))
        return model.predict(Example.of(changed, changed.framing(30)).image, angle)

    assert answer(30).probabilities["longitudinal"] > 0.9
    assert answer(30, tilt=0.12).probabilities["canted"] > 0.9
    # A round cloud does not show its axis, so the same stripe may or may not be canted.
    assert 0.03 < answer(None, tilt=0.12).probabilities["canted"] < 0.9
    fading = [answer(30, fade=fade).probabilities["partial"] for fade in np.linspace(0.2, 0.7, 21)]
    assert fading[0] < 0.1 < 0.9 < fading[-1]
    assert sum(0.1 < probability < 0.9 for probability in fading) >= 2
