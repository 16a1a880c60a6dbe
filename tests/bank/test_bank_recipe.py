import numpy as np
import pytest
from pydantic import ValidationError

from gaborscope.errors import InvalidInputError
from gaborscope.features.bank.measure import bank_values
from gaborscope.features.bank.recipe import BankRecipe
from gaborscope.images.shot import Shot


def test_every_feature_has_its_own_name_and_meaning():
    features = BankRecipe(colour=True).features
    assert all(feature.name.isidentifier() for feature in features)
    assert len({feature.meaning for feature in features}) == len(features)


@pytest.mark.parametrize(
    ("shapes", "size"),
    [
        ([(28, 28)], (28, 28)),
        ([(16, 16)], (24, 24)),
        ([(24, 30), (40, 50), (900, 900)], (40, 50)),
        ([(1000, 4000)], (64, 256)),
        ([(20, 100_000)], (24, 384)),
    ],
)
def test_the_working_size_follows_the_training_images(shapes, size):
    assert BankRecipe().adapted_to(Shot.of(np.zeros(shape)) for shape in shapes).size == size


def test_small_images_have_fewer_scales():
    assert BankRecipe(size=(28, 28)).wavelengths == (3, 6, 12, 24)
    assert BankRecipe().wavelengths == (3, 6, 12, 24, 48)


def test_adapting_again_changes_nothing():
    adapted = BankRecipe().adapted_to([Shot.of(np.zeros((40, 40)))])
    assert adapted.adapted_to([Shot.of(np.indices((90, 90)))]) == adapted


def test_a_narrowed_recipe_gives_the_same_values_in_its_own_order_after_a_round_trip():
    recipe = BankRecipe(size=(32, 40), colour=True)
    image = np.random.default_rng(0).random((32, 40, 3), np.float32)
    columns = np.random.default_rng(1).permutation(len(recipe.features))[:40]
    narrowed = recipe.keeping([recipe.features[column].name for column in columns])

    stored = BankRecipe.model_validate_json(narrowed.model_dump_json())

    np.testing.assert_array_equal(bank_values(image, stored), bank_values(image, recipe)[columns])


def test_an_unknown_feature_is_refused_by_name():
    with pytest.raises(InvalidInputError, match="very_coarse_texture_mean"):
        BankRecipe(size=(28, 28)).keeping(["fine_texture_mean", "very_coarse_texture_mean"])


@pytest.mark.parametrize(
    "fields",
    [
        {"size": (5000, 5000)},
        {"size": (384, 384)},
        {"size": (0, 30)},
        {"finest_wavelength": float("nan")},
        {"white_level": 0},
        {"kept": ()},
        {"kept": ("nothing",)},
        {"kept": ("bright_mean", "bright_mean")},
        {"scales": 3},
    ],
)
def test_settings_out_of_bounds_are_refused(fields):
    with pytest.raises(ValidationError):
        BankRecipe(**fields)
