"""The fits, on answers that are drawn from known laws and need no images."""

import math

import numpy as np
import pytest

from gaborscope.errors import InvalidInputError
from gaborscope.model.answers import ClassifiedExcitation, Prediction
from gaborscope.runs.lifetime import share_at
from gaborscope.runs.oscillation import position_at
from gaborscope.runs.outcomes import Outcomes
from gaborscope.runs.scanning import scan_of

FREQUENCY, AMPLITUDE, LIFETIME = 3.7, 20.0, 0.9
TIMES = np.repeat(np.linspace(0.1, 1.6, 30), 10)
PLAIN = {"variant": "", "probability": 1, "x": 0, "y": 0, "width": 4, "depth": 0.3, "quality": 1}


def answer(positions, status="", angle=0.0, **variables):
    found = [ClassifiedExcitation(label="soliton", position=x, **PLAIN) for x in positions]
    return Prediction(
        **{
            "model": "m",
            "version": 1,
            "message": "",
            "shape": (1, 1),
            "warnings": [],
            "probabilities": {},
        },
        status=status or ("no_excitation", "ok", "several")[min(len(found), 2)],
        angle=angle,
        label="",
        count=len(found),
        excitations=found,
        variables=variables,
    )


def scan(answers, against="t"):
    outcomes = Outcomes()
    for one in answers:
        outcomes.add(one)
    return scan_of(outcomes, against)


def swing(time):
    return 2 + AMPLITUDE * np.cos(math.tau * FREQUENCY * time + 1)


def shots(seed, place=swing, alive=lambda time: math.exp(-time / LIFETIME), times=TIMES):
    """Return each shot's time and positions."""
    random = np.random.default_rng(seed)
    return [(t, [random.normal(place(t), 0.5)] * int(random.random() < alive(t))) for t in times]


def scanned(drawn):
    return scan(answer(sorted(positions), t=time) for time, positions in drawn)


def test_the_fitted_curves_are_the_laws():
    result = scanned(shots(1))
    assert result.oscillation.frequency == pytest.approx(FREQUENCY, rel=1e-3)
    assert position_at(result.oscillation, TIMES) == pytest.approx(swing(TIMES), abs=0.5)
    assert share_at(result.survival, TIMES) == pytest.approx(np.exp(-TIMES / LIFETIME), abs=0.1)
    assert (result.oscillation.growth, result.survival.shape) == (0, 1)


def test_the_errors_cover_the_truth_about_two_times_in_three():
    results = [scanned(shots(seed, times=TIMES[::2])) for seed in range(30)]
    swings, decays = [one.oscillation for one in results], [one.survival for one in results]
    for misses in (
        [(fit.frequency - FREQUENCY) / fit.frequency_error for fit in swings],
        [(fit.amplitude - AMPLITUDE) / fit.amplitude_error for fit in swings],
        [(fit.lifetime - LIFETIME) / fit.lifetime_error for fit in decays],
    ):
        assert 0.5 <= np.mean(np.abs(misses) < 1) <= 0.85


@pytest.mark.parametrize(
    "others",
    [
        lambda random, own: [random.uniform(-45, 45)] * (random.random() < 0.15),
        lambda random, own: [4 - x for x in own],
        lambda random, own: [random.normal(33, 0.3)],
    ],
    ids=["strays", "a mirrored soliton", "dust in every shot"],
)
def test_other_excitations_move_neither_fit(others):
    random, drawn = np.random.default_rng(5), shots(2)
    clean, mixed = scanned(drawn), scanned((t, own + others(random, own)) for t, own in drawn)
    moved = mixed.oscillation.frequency - clean.oscillation.frequency
    assert abs(moved) < 2 * clean.oscillation.frequency_error
    assert mixed.survival.lifetime == pytest.approx(clean.survival.lifetime, rel=0.05)


def test_failed_shots_are_not_decays():
    good = [answer(own, t=time) for time, own in shots(3)]
    failed = [answer([], "no_atoms", t=time) for time in TIMES[150:]]
    clean, mixed = scan(good), scan(good + failed)
    assert (mixed.survival, mixed.oscillation) == (clean.survival, clean.oscillation)
    assert (mixed.points[-1].shots, mixed.points[-1].failed) == (10, 10)
    assert "150 no_atoms" in mixed.warnings[0]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["rest", "drift", "anywhere", "offsets", "third of a period"])
def test_no_frequency_is_made_up(kind, seed):
    random = np.random.default_rng(seed + 50)
    offsets = dict(zip(TIMES, random.normal(0, 3, len(TIMES)), strict=True))
    place = {
        "rest": lambda time: 0,
        "drift": lambda time: 20 * time,
        "anywhere": lambda time: random.uniform(-40, 40),
        "offsets": offsets.get,
        "third of a period": lambda time: swing(time / 17),
    }[kind]
    result = scanned(shots(seed, place))
    assert not result.oscillation.found
    assert result.oscillation.frequency == 0
    assert result.survival.lifetime == pytest.approx(LIFETIME, rel=0.4)


@pytest.mark.parametrize("alive", [lambda time: 1, lambda time: 0.7, lambda time: time < 0.11])
def test_no_lifetime_is_made_up(alive):
    decay = scanned(shots(4, alive=alive)).survival
    assert (decay.found, decay.lifetime) == (False, 0)
    assert decay.message


def test_damping_and_a_sudden_decay_are_fitted_as_such():
    def place(time):
        return swing(time) * math.exp(0.1 - time) - 2 * math.exp(0.1 - time)

    result = scanned(shots(6, place, lambda time: math.exp(-((time - 0.1) ** 4))))
    assert result.oscillation.growth == pytest.approx(-1, abs=0.1)
    assert result.oscillation.amplitude == pytest.approx(AMPLITUDE, rel=0.03)
    assert result.survival.lifetime == pytest.approx(1, abs=0.1)
    assert "not exponential" in result.survival.message


def test_an_axis_found_the_other_way_round_does_not_mirror_a_position():
    drawn = shots(7)
    turned = [
        answer([-x for x in own], angle=-89.5, t=time)
        if n % 3 == 0
        else answer(own, angle=89, t=time)
        for n, (time, own) in enumerate(drawn)
    ]
    found, plain = ([one.position for one in s.points] for s in (scan(turned), scanned(drawn)))
    assert found == pytest.approx(plain)


def test_text_gives_points_and_no_fit():
    result = scan([answer([1], t="on"), answer([], t="off"), answer([3], t="on")])
    assert [(one.text, one.survival, one.position) for one in result.points] == [
        ("off", 0, 0),
        ("on", 1, 2),
    ]
    assert "'off' is text" in result.oscillation.message


def test_the_scanned_variable_is_chosen_and_a_second_one_is_named():
    answers = [answer([], t=n % 5, power=n % 2, counter=n, same=1) for n in range(20)]
    result = scan(answers, "")
    assert (result.against, result.variables) == ("t", ["t", "power", "counter"])
    assert result.warnings == ["Shots with different values of `power` are taken together."]
    assert scan(answers, "Power").against == "power"
    with pytest.raises(InvalidInputError, match="Choose from power"):
        scan(answers, "pwer")


@pytest.mark.parametrize("size", [0, 1e-300, 1, 1e300])
@pytest.mark.parametrize("count", [1, 2, 3, 9])
def test_degenerate_runs_give_finite_numbers(size, count):
    for place in lambda n: [], lambda n: [0.0], lambda n: [(-1) ** n], lambda n: [n, n]:
        result = scan([answer(place(n), t=size * n) for n in range(count)])
        assert not result.oscillation.found
        assert "null" not in result.model_dump_json()
