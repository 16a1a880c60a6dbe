import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from gaborscope.errors import NotFoundError
from gaborscope.features.bank.measure import bank_values, evidence_box, evidence_maps, working_image
from gaborscope.features.bank.recipe import BankRecipe
from gaborscope.images.shot import Shot

GREY = BankRecipe(size=(64, 64))
COLOUR = BankRecipe(size=(64, 64), colour=True)
Y, X = np.mgrid[:64, :64]
PICTURE = np.random.default_rng(0).integers(0, 200, (64, 64)).astype(np.uint8)


def measured(image, recipe=GREY):
    values = bank_values(working_image(Shot.of(image), recipe), recipe)
    return dict(zip((feature.name for feature in recipe.features), values, strict=True))


def spot(x, y, sigma_x=2.0, sigma_y=2.0):
    return np.exp(-0.5 * (((X - x) / sigma_x) ** 2 + ((Y - y) / sigma_y) ** 2))


@pytest.mark.parametrize(
    ("direction", "across"),
    [
        ("horizontal", Y),
        ("vertical", X),
        ("rising", (X + Y) / 2**0.5),
        ("falling", (X - Y) / 2**0.5),
    ],
)
@pytest.mark.parametrize(("scale", "wavelength"), [("very_fine", 3), ("fine", 6), ("medium", 12)])
def test_stripes_are_named_by_their_direction_and_scale(direction, across, scale, wavelength):
    values = measured(2 + np.cos(2 * np.pi * across / wavelength))
    endings = ("horizontal_mean", "vertical_mean", "rising_mean", "falling_mean")
    stripes = [name for name in values if name.endswith(endings)]
    assert max(stripes, key=values.get) == f"{scale}_{direction}_mean"


def test_row_zero_is_the_top():
    values = measured(spot(10, 10))
    assert values["fine_texture_upper_left"] > 100 * values["fine_texture_lower_right"]
    assert values["bright_x"] < -0.5
    assert values["bright_y"] < -0.5


def test_bright_and_dark_are_told_apart():
    bright, dark = measured(2 + spot(32, 32)), measured(2 - spot(32, 32))
    assert bright["medium_bright_spots_peak"] > 3 * bright["medium_dark_spots_peak"]
    assert dark["medium_dark_spots_peak"] > 3 * dark["medium_bright_spots_peak"]


def test_a_ceiling_is_bright_above_and_dark_below():
    values = measured(Y < 32)
    assert values["fine_ceilings_peak"] > 1.5 * values["fine_floors_peak"]


def test_rings_and_shapes_survive_any_turn():
    def double_source(degrees):
        x, y = 10 * np.cos(np.radians(degrees)), 10 * np.sin(np.radians(degrees))
        return measured(spot(31.5 + x, 31.5 + y) + spot(31.5 - x, 31.5 - y))

    level, turned = double_source(0), double_source(33)
    for pooling in ("middle_ring", "radius", "elongation", "ring_likeness"):
        name = f"medium_texture_{pooling}"
        assert turned[name] == pytest.approx(level[name], rel=0.03)


def test_stripes_that_come_and_go_give_a_second_order_response():
    stripes = np.cos(2 * np.pi * X / 6)
    steady, banded = measured(3 + stripes), measured(3 + stripes * (1 + np.cos(2 * np.pi * Y / 24)))
    assert banded["fine_vertical_banding"] > 3 * steady["fine_vertical_banding"]


@pytest.mark.parametrize(
    "copy",
    [PICTURE / 255, PICTURE.astype(np.uint16) * 257, PICTURE.astype(np.int32), PICTURE * 1e300],
    ids=["fraction", "16-bit", "same counts", "huge"],
)
def test_the_numeric_type_and_gain_do_not_matter(copy):
    assert measured(copy) == pytest.approx(measured(PICTURE), rel=1e-3, abs=1e-5)


def test_a_white_level_keeps_the_gain():
    calibrated = BankRecipe(size=(64, 64), white_level=255)
    full, half = measured(PICTURE, calibrated), measured(PICTURE / 2, calibrated)
    assert half["fine_texture_mean"] == pytest.approx(full["fine_texture_mean"] / 2, rel=1e-3)


@pytest.mark.parametrize("recipe", [GREY, COLOUR, BankRecipe(size=(40, 40), white_level=255)])
def test_the_working_image_can_be_read_again(recipe):
    again = working_image(Shot.of(PICTURE), recipe)
    assert measured(again, recipe) == pytest.approx(measured(PICTURE, recipe), rel=1e-3, abs=1e-4)


def test_a_much_larger_copy_measures_alike():
    image = 1 + spot(20, 40, 3, 8)
    large = measured(np.kron(image, np.ones((40, 25))))
    for name in ("medium_vertical_peak", "bright_x", "coarse_texture_lower_left"):
        assert large[name] == pytest.approx(measured(image)[name], rel=0.05)


def test_missing_pixels_leave_no_mark():
    holed = 5 + spot(20, 20)
    holed[50, 50], holed[40, 55] = np.nan, np.inf
    whole = measured(5 + spot(20, 20))
    assert measured(holed)["fine_texture_peak"] == pytest.approx(whole["fine_texture_peak"], 1e-3)


def test_colour_is_seen_only_by_a_colour_recipe():
    stripes = np.cos(2 * np.pi * X / 6)
    equally_bright = np.dstack([2 + stripes, 2 - stripes, np.full((64, 64), 2)])
    assert measured(equally_bright, COLOUR)["fine_red_green_mean"] > 0.05
    assert measured(equally_bright)["fine_texture_mean"] < 1e-4


def test_a_colour_recipe_takes_a_grey_image():
    values = measured(PICTURE, COLOUR)
    assert values["vivid_mean"] == pytest.approx(0, abs=1e-6)
    assert values["fine_edges_mean"] == pytest.approx(measured(PICTURE)["fine_edges_mean"], 1e-4)


@pytest.mark.filterwarnings("error")
@given(
    image=arrays.arrays(
        st.sampled_from([bool, np.uint8, np.int64, np.float16, np.float32, np.float64]),
        st.tuples(st.integers(1, 3), st.integers(16, 40), st.integers(16, 40)),
    ),
    colour=st.booleans(),
    white_level=st.sampled_from([None, 1e-30, 255, 1e30]),
)
def test_any_image_gives_finite_values(image, colour, white_level):
    recipe = BankRecipe(size=(24, 30), colour=colour, white_level=white_level)
    assert np.isfinite(list(measured(image, recipe).values())).all()


def test_the_evidence_lies_where_the_pattern_is():
    stripes = np.cos(2 * np.pi * X / 6) * spot(48, 16, 5, 5)
    distraction = np.cos(2 * np.pi * Y / 6) * spot(16, 48, 5, 5)
    image = working_image(Shot.of(2 + stripes + distraction), GREY)

    evidence = evidence_maps(image, GREY, ["fine_vertical_mean"])[0]
    box = evidence_box(evidence)

    assert np.unravel_index(evidence.argmax(), evidence.shape) == pytest.approx((16, 48), abs=2)
    assert 0.5 < box.left < 0.75 < box.right
    assert box.top < 0.25 < box.bottom < 0.5


def test_the_evidence_for_a_place_stays_in_that_place():
    evidence = evidence_maps(
        working_image(Shot.of(PICTURE), GREY), GREY, ["fine_texture_lower_left"]
    )[0]
    assert evidence[32:, :32].sum() > 0.8 * evidence.sum()


def test_a_blank_image_has_no_evidence():
    assert not evidence_maps(np.zeros((64, 64), np.float32), GREY, ["fine_edges_peak"])[0].any()


def test_evidence_for_an_unknown_feature_is_refused():
    with pytest.raises(NotFoundError, match="nothing"):
        evidence_maps(np.zeros((64, 64), np.float32), GREY, ["nothing"])[0]


def test_an_image_that_is_mostly_missing_gets_a_status_that_says_so():
    reading = GREY.read(Shot.of(np.where(X < 8, PICTURE, np.nan)))
    assert (reading.status, reading.rows) == ("missing_pixels", ())
    assert reading.message.startswith("88% of the pixels are NaN")
    round_field = np.where(np.hypot(X - 31.5, Y - 31.5) < 32, PICTURE, np.nan)
    assert GREY.read(Shot.of(round_field)).status == "ok"
