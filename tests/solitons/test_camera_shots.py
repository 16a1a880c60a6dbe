from dataclasses import replace

import numpy as np
import pytest

from gaborscope import load_model
from gaborscope_training.simulation.lab import Lab
from gaborscope_training.simulation.scene import Scene

TIDY = Lab(aspect=(0.8, 0.85), lumps=(0.01, 0.01), odd_share=0, variety=0.5)
SHAPE = (300, 360)


def scene(kinds=("longitudinal",), seed=4, **changes):
    drawn = Scene.draw(kinds, seed, replace(TIDY, **changes))
    return replace(drawn, dips=tuple(replace(dip, fade=0.0) for dip in drawn.dips))


@pytest.fixture(scope="module")
def frames():
    return scene().frames(SHAPE)


@pytest.mark.parametrize(("angle", "zoom"), [(0, 1), (43, 1), (-70, 0.6), (90, 1), (15, 1.8)])
def test_lengths_are_in_the_callers_pixels_at_any_angle_and_size(angle, zoom):
    cloud = scene()
    answer = load_model().predict(cloud.frames((400, 400), angle, zoom, (210, 190)))
    (found,), (dip,) = answer.excitations, cloud.dips
    along = np.array([np.cos(np.radians(angle)), np.sin(np.radians(angle))])
    assert answer.angle == pytest.approx(angle, abs=1.5)
    assert found.label == "longitudinal"
    assert found.position == pytest.approx(dip.position * zoom, abs=1.2 * zoom)
    assert along @ (found.x - 210, found.y - 190) == pytest.approx(found.position, abs=zoom)
    assert found.width == pytest.approx(dip.width * zoom, rel=0.2)
    assert found.depth == pytest.approx(dip.depth, abs=0.1)


def test_a_canted_stripe_is_not_straightened_by_finding_the_angle():
    cloud = scene()
    canted = replace(cloud, dips=(replace(cloud.dips[0], tilt=0.12),))
    assert load_model().predict(canted.frames(SHAPE, 30)).label == "canted"


def speckled(frames):
    random = np.random.default_rng(0)
    return np.where(random.random(frames.shape) < 0.002, 65535, frames)


def with_gaps(frames):
    return np.where(np.random.default_rng(0).random(frames.shape) < 0.02, np.nan, frames)


def partly_unlit(frames):
    return np.where(np.arange(SHAPE[1]) < 50, frames[[2, 2, 2], ::-1], frames)


def with_a_dead_column(frames):
    depth = np.log((frames[1] - 100.0) / (frames[0] - 100.0))
    return np.where(np.arange(SHAPE[1]) == 150, 0, depth)


@pytest.mark.parametrize(
    "damage",
    [
        speckled,
        with_gaps,
        partly_unlit,
        with_a_dead_column,
        lambda frames: (frames - 100.0) * np.reshape([1, 1.3, 1], (3, 1, 1)),
        lambda frames: frames[:2],
        lambda frames: frames / 65535,
        lambda frames: np.moveaxis(frames, 0, -1),
    ],
)
def test_a_cameras_faults_change_neither_class_nor_place(frames, damage):
    (clean,) = load_model().predict(frames, 43).excitations
    (found,) = load_model().predict(damage(frames), 43).excitations
    assert found.label == clean.label
    assert found.position == pytest.approx(clean.position, abs=0.7)


@pytest.mark.parametrize("unit", [1, 10_000])
def test_three_finished_images_are_not_taken_for_camera_frames(unit):
    answer = load_model().predict([unit * scene(seed=seed).crop() for seed in range(3)])
    assert answer.status == "unfamiliar"
    assert "three finished images" in answer.message


def test_a_missing_dark_frame_is_a_warning(frames):
    assert load_model().predict(frames).warnings == []
    assert "dark frame" in load_model().predict(frames[:2]).warnings[0]


def test_saturation_counts_add_the_absorbed_light(frames):
    atoms, light = frames[:2] - frames[2].astype(float)
    by_hand = np.log(light / atoms) + (light - atoms) / 800
    ours = load_model().tabularize(frames, 43, saturation_counts=800).features
    assert ours == pytest.approx(load_model().tabularize(by_hand, 43).features, rel=0.01, abs=0.01)
    assert ours != pytest.approx(load_model().tabularize(frames, 43).features, rel=0.01, abs=0.01)


@pytest.mark.parametrize(
    ("spoil", "status"),
    [
        (lambda frames: frames[[1, 0, 2]], "swapped_frames"),
        (lambda frames: frames[[0, 2, 1]], "swapped_frames"),
        (lambda frames: frames[[0, 2, 2]], "no_light"),
        (lambda frames: frames[[2, 1, 2]], "no_light"),
        (lambda frames: (frames * 4).clip(max=4095), "saturated"),
        (lambda frames: frames[:, :, :180], "clipped"),
        (lambda frames: frames[0], "unfamiliar"),
        (lambda _: scene(peak=(9, 9)).frames(SHAPE), "saturated"),
        (lambda _: scene().crop().clip(max=0.8), "saturated"),
        (lambda _: scene(peak=(0, 0), fringes=(0.2, 0.2)).frames(SHAPE), "no_atoms"),
        (lambda _: scene(kinds=()).frames(SHAPE), "no_excitation"),
        (lambda _: np.zeros((64, 64)), "no_atoms"),
    ],
)
def test_a_failed_shot_is_an_answer_that_says_how(frames, spoil, status):
    answer = load_model().predict(spoil(frames))
    assert (answer.status, answer.label, answer.count) == (status, "", 0)
    assert answer.message
    assert not any(answer.probabilities.values())
