"""The values that features had when they got their names, on the simulated `images.npz`.

A stored model reads features by name, so a changed definition takes a new name. To record new
names, run this file with one argument, NAME, which adds `recorded/NAME.npz`. Never write a record
anew. `recorded/7e6633c.npz` was made by the code of that commit, the first release.
"""

import sys
from pathlib import Path

import numpy as np
import pytest

from gaborscope.arrays import ColourImage
from gaborscope.features.bank.recipe import BankRecipe
from gaborscope.features.recipe import RECIPES
from gaborscope.features.solitons.catalogue import CATALOGUE
from gaborscope.features.solitons.recipe import PhysicsRecipe, SolitonRecipe
from gaborscope.images.shot import Shot

RECORDS = Path(__file__).with_name("recorded")

# The half fits of `masked_crop` and `twisted` reach the bounds on the centre and the skew.
_CLOUDS = "crop", "masked_crop", "twisted", "small_cloud", "two_excitations", "fringes", "frames"
_PICTURES = "crop", "colour", "frames"
CASES = {
    "full_search": (SolitonRecipe(kept=tuple(CATALOGUE)), _CLOUDS),
    "two_step_search": (SolitonRecipe(kept=tuple(CATALOGUE), search="two_step"), _CLOUDS),
    "physics": (PhysicsRecipe(kept=("flow", "doubt")), _CLOUDS),
    "cores": (RECIPES["cores"], ["holes"]),
    "bank": (BankRecipe(), _PICTURES),
    "bank_in_colour": (BankRecipe(size=(64, 56), colour=True), _PICTURES),
    "bank_with_white_level": (BankRecipe(size=(40, 48), colour=True, white_level=255), ["colour"]),
    "bank_of_longer_waves": (BankRecipe(size=(28, 24), finest_wavelength=4.5), _PICTURES),
}
# Ten times what a value moves when a hat's fit starts a column away. Another CPU moves it less.
TOLERANCE = 2e-4


@pytest.mark.parametrize("case", CASES)
def test_every_feature_keeps_its_recorded_values(case):
    now, then = measured(case), recorded(case)
    assert not now.keys() - then.keys(), "Record the new features, as this file's docstring says."
    assert not then.keys() - now.keys(), "Stored models still read these features."
    changed = {
        name: (then[name], now[name])
        for name in now
        if now[name] != pytest.approx(then[name], rel=TOLERANCE, abs=TOLERANCE)
    }
    assert not changed, "A changed definition takes a new name."


@pytest.mark.parametrize("recipe", RECIPES.values(), ids=RECIPES)
def test_every_named_recipe_has_records(recipe):
    alike = [case for case, (other, _) in CASES.items() if other.kind == recipe.kind]
    names = {name for case in alike for name in recorded(case)}
    assert not {feature.name for feature in recipe.features} - names


def measured(case):
    """Return each feature's values: one for each excitation or picture, image after image."""
    recipe, images = CASES[case]
    readings = [recipe.read(_shot(image)) for image in images]
    values = _by_name(recipe.features, [row for reading in readings for row in reading.rows])
    # A stored detector reads its features by name too.
    taken = [one.candidates.rows[index] for one in readings for index in one.candidates.taken]
    return values | (_by_name(recipe.candidate_features, taken) if taken else {})


def _by_name(features, rows):
    return dict(zip((feature.name for feature in features), np.transpose(rows), strict=True))


def recorded(case):
    values = {}
    for path in RECORDS.glob("*.npz"):
        with np.load(path) as record:
            if case in record:
                values |= zip(record[f"{case}_names"].tolist(), record[case], strict=True)
    return values


def _shot(name):
    if name == "holes":
        return Shot.of(np.load(RECORDS.with_name("holes.npy")))
    with np.load(RECORDS.with_name("images.npz")) as images:
        image = images[name].view(ColourImage) if name == "colour" else images[name]
    # The angle is given, because the search for it is free to improve.
    return Shot.of(image, angle=43.0 if name == "frames" else 0.0)


def _record_new_names(path):
    arrays = {}
    for case in CASES:
        known = recorded(case)
        if new := {name: values for name, values in measured(case).items() if name not in known}:
            arrays |= {case: np.float32([*new.values()]), f"{case}_names": [*new]}
    with path.open("xb") as file:
        np.savez_compressed(file, **arrays)


if __name__ == "__main__":
    _record_new_names(RECORDS / f"{sys.argv[1]}.npz")
