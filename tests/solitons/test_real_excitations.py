"""Real clouds from published figures. Their listed places are model-labelled, and not complete."""

import json

import numpy as np
import pytest

from gaborscope import load_model, read_image


@pytest.fixture
def figure(reference_data):
    folder = reference_data / "excitations"
    listed = json.loads((folder / "expected.json").read_text())
    return lambda name: (np.load(folder / f"{name}.npy"), listed[f"{name}.npy"]["x"])


def found_among(answer, places, reach):
    return sum(any(abs(one.x - x) <= reach for one in answer.excitations) for x in places)


@pytest.mark.parametrize("number", [1, 3, 5, 7])
def test_an_mit_slice_gives_its_two_strong_stripes_upright(figure, number):
    image, places = figure(f"MIT_slice{number}")
    answer = load_model().predict(image)
    assert (found_among(answer, places, 3), answer.count <= 3) == (2, True)
    assert answer.angle == pytest.approx(0, abs=3)


def test_the_rice_clouds_give_their_stripes_and_not_their_gaps(figure):
    found = listed = 0
    for name, gap in ("050", 162), ("060", 167), ("150", 127), ("250", 162):
        image, places = figure(f"Rice_{name}ms")
        answer = load_model().predict(image)
        found, listed = found + found_among(answer, places, 3), listed + len(places)
        assert not found_among(answer, [gap], 6)
    assert found >= listed / 2


def test_the_real_soliton_is_a_soliton_by_its_physics(reference_data):
    image = read_image(reference_data / "nist" / "fritsch2020_soliton_132x164.npy")
    answer = load_model("physics").predict(image)
    assert (answer.label, answer.excitations[0].confidence > 0.95) == ("soliton", True)


def test_shots_from_another_simulator_get_the_kind_and_sense_of_their_phase(reference_data):
    for name, image in np.load(reference_data / "excitations" / "released.npz").items():
        (found,) = load_model("physics").predict(image).excitations
        _, kind, *_, last = name.split("_")
        assert (found.label, found.variant) == (kind, last if kind == "vortex" else "")


def test_faint_fringes_are_no_excitation(reference_data):
    frames = read_image(reference_data / "field" / "faint_fringes.npz")
    assert load_model().predict(frames).status == "no_excitation"
