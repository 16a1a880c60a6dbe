"""Frames as cameras deliver them: raw, joined, in series, damaged, and with several clouds."""

import json
import re

import numpy as np
import pytest
import tifffile
from scipy import ndimage

from gaborscope import GaborscopeError, load_model
from gaborscope.apparatus import Apparatus
from gaborscope.images.files import grouped_frames
from gaborscope_training.simulation.lab import Lab
from gaborscope_training.simulation.scene import Scene

SHAPE = (240, 300)
Y, X = np.indices(SHAPE)


def cloud(x=150, y=120, radii=(66, 54), peak=2.0, dip=12):
    depth = peak * np.maximum(1 - ((X - x) / radii[0]) ** 2 - ((Y - y) / radii[1]) ** 2, 0) ** 1.5
    across = (X - x - (dip or 0)) / 4
    return depth * (1 - 0.6 * bool(dip) * (1 - across**2 / 3) * np.exp(-(across**2) / 2))


def photographed(depth, counts=2500, waist=0.7, gains=1):
    random, (y, x) = np.random.default_rng(0), np.indices(depth.shape)
    distance = (x / depth.shape[1] - 0.5) ** 2 + (y / depth.shape[0] - 0.5) ** 2
    beam = gains * counts * np.exp(-2 * distance / waist**2)
    light = random.poisson([beam * np.exp(-depth), beam, 0 * beam])
    return (light + random.normal(200, 4, light.shape)).round().astype(np.uint16)


def depth_of(frames):
    atoms, light = frames[:2] - frames[2].astype(float)
    return np.log(light.clip(1) / atoms.clip(1))


def assert_soliton(answer, x=162, y=120):
    assert answer.status == "ok", answer.message
    assert answer.excitations[0].x == pytest.approx(x, abs=2)
    assert answer.excitations[0].y == pytest.approx(y, abs=25)


@pytest.fixture(scope="module")
def frames():
    return photographed(cloud())


@pytest.fixture(scope="module")
def predict():
    return load_model().predict


@pytest.mark.parametrize("waist", [0.25, 0.35, 0.7])
def test_a_raw_frame_gets_no_verdict_and_is_told_how_to_describe_it(predict, waist):
    raw = photographed(cloud(radii=(40, 30), dip=0), waist=waist)
    for image in *raw, np.vstack(raw), np.hstack(raw[:2]), raw[0] / 65535:
        answer = predict(image)
        assert answer.status not in ("ok", "several", "no_excitation")
        assert "`frames`" in answer.message and "`stacked`" in answer.message


def test_a_finished_image_in_grey_levels_is_no_raw_frame(predict, frames):
    depth = depth_of(frames)
    assert_soliton(predict((80 * depth + 50).round().clip(0, 255).astype(np.uint8)))
    assert_soliton(predict((100 * depth).round().clip(0, 255).astype(np.uint8)))


@pytest.mark.parametrize(("counts", "offset"), [(60, 0), (250, 200)])
def test_a_dim_beam_is_known_even_if_its_background_is_cut_off(predict, counts, offset):
    raw = photographed(cloud(radii=(24, 18), dip=0), counts, waist=0.3).astype(int) - offset
    for image in *raw[:2], raw[0] - raw[2], np.vstack(raw):
        assert "noise is that of light" in predict(image.clip(0)).message


@pytest.mark.parametrize("power", [2, 6])
def test_a_beam_with_even_noise_is_known_by_its_shape(predict, power):
    beam = 3000 * np.exp(-2 * (np.hypot(X - 145, Y - 125) / 60) ** power)
    frame = np.random.default_rng(0).normal(beam + 200, 20).astype(np.uint16)
    assert "shaped like a probe beam" in predict(frame).message


def test_a_light_frame_in_place_of_the_dark_one_is_not_called_a_finished_image(predict):
    atoms, light, dark = photographed(cloud(radii=(30, 24)), waist=0.35) - 200.0
    assert predict([atoms, light, light + dark]).status == "swapped_frames"


@pytest.mark.parametrize("peak", [2.5, 3.0])
def test_a_dense_thermal_cloud_in_large_units_is_no_beam(predict, peak):
    thermal = peak * np.exp(-(((X - 150) / 45) ** 2) - ((Y - 120) / 38) ** 2)
    depth = depth_of(photographed(thermal, waist=3))
    for image in 7e12 * depth, (5000 * depth + 2000).astype(np.uint16):
        assert predict(image).status == predict(depth).status == "no_excitation"


@pytest.mark.parametrize(("count", "word"), [(2, "two"), (3, "three")])
def test_finished_images_on_an_offset_are_not_taken_for_frames(predict, count, word):
    depths = np.array([depth_of(photographed(cloud(x))) for x in (140, 150, 160)[:count]])
    for images in depths, (1000 * depths + 2000).astype(np.uint16):
        assert f"{word} finished images, not" in predict(images).message


def test_two_frames_of_a_narrow_beam_are_not_taken_for_finished_images(predict):
    raw = photographed(cloud(radii=(50, 40)), 20000, waist=0.35)
    assert_soliton(predict(raw[:2] - raw[2].astype(float)))
    assert predict(raw[[1, 0]]).status == "swapped_frames"


def test_frames_and_stacked_read_any_arrangement_in_the_uploaded_pixels(predict, frames):
    atoms, light, dark = frames
    plain = predict(frames).excitations[0]
    reordered = predict([dark, dark, light, atoms], frames=["skip", "bg", "probe", "atoms"])
    assert reordered.excitations == [plain]
    rows = predict(np.vstack([light, atoms, dark]), frames="light,atoms,dark", stacked="rows")
    assert (rows.excitations[0].x, rows.excitations[0].y - 240) == pytest.approx((plain.x, plain.y))
    assert_soliton(predict(np.hstack([atoms, light, dark, dark[:, :1]]), stacked="columns"))


@pytest.mark.parametrize(
    "keys",
    [
        {"frames": "atoms,dark"},
        {"frames": "atoms,light"},
        {"stacked": "diagonal"},
        {"region": "1,2,3"},
        {"region": [400, 0, 500, 100]},
        {"pixel_um": "0"},
        {"regoin": "0,0,99,99"},
    ],
)
def test_a_wrong_description_is_refused_by_its_key(predict, frames, keys):
    with pytest.raises(GaborscopeError, match=f"`{next(iter(keys))}"):
        predict(frames, **keys)


def test_the_service_reads_a_flat_run_and_a_series_of_parts(client, frames, tmp_path):
    np.save(tmp_path / "run.npy", np.concatenate([frames, frames]))
    run, order = (tmp_path / "run.npy").read_bytes(), {"frames": "atoms,light,dark"}
    statuses = [
        [answer["status"] for answer in client.post("/predict/batch", content=run, params=q).json()]
        for q in ({}, order)
    ]
    assert len(statuses[0]) == 6 and "ok" not in statuses[0] and statuses[1] == ["ok", "ok"]
    bodies = [json.dumps(frame.tolist()) for frame in frames]
    for names, query in (["image"] * 3, order), (["7_with_atoms", "7_no_atoms", "7_bg"], {}):
        files = [(name, ("f", body)) for name, body in zip(names, bodies, strict=True)]
        assert client.post("/predict", files=files, params=query).json()["status"] == "ok"


def test_numbered_files_are_frames_only_if_each_holds_one_picture(frames, tmp_path):
    for number, frame in enumerate(frames, start=9):
        tifffile.imwrite(tmp_path / f"img_{number}.tif", frame)
        np.save(tmp_path / f"shot_{number}.npy", frames)
    files = sorted(tmp_path.glob("*_*.*"))
    shots = dict(grouped_frames(files, Apparatus(frames="atoms,light,dark")))
    assert [path.stem for path in shots] == ["img_9", "shot_9", "shot_10", "shot_11"]
    assert shots[tmp_path / "img_9.tif"]["dark"].name == "img_11.tif"


@pytest.mark.parametrize("gains", [[[1, 0.4], [0.4, 0.25]], [[0.01, 0.1], [0.1, 1]]])
def test_a_colour_cameras_mosaic_cancels(predict, gains):
    assert_soliton(predict(photographed(cloud(), 6000, gains=np.tile(gains, (120, 150)))))


def test_integers_of_the_wrong_sign_are_read_right(predict, frames):
    signed = [photographed(cloud(), 45000, waist).view(np.int16) for waist in (0.7, 5)]
    unsigned = (1000 * depth_of(frames)).astype(np.int16).view(np.uint16)
    for image in *signed, signed[0].astype(float), unsigned:
        answer = predict(image)
        assert_soliton(answer)
        assert "wrong sign" in answer.warnings[0]


DAMAGE = {
    "atoms from dark": (0, 2),
    "atoms from light": (0, 1),
    "light from dark": (1, 2),
    "dark from light": (2, 1),
    "atoms zeroed": (0, None),
    "light zeroed": (1, None),
}


@pytest.mark.parametrize("zoom", [1, 3])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_few_stale_rows_are_bridged_and_many_are_refused_as_such(predict, damage, zoom):
    frames, (spoiled, source) = photographed(ndimage.zoom(cloud(), zoom, order=1)), DAMAGE[damage]
    for count in 7, 40 * zoom, 1000:
        rows = slice(110 * zoom, 110 * zoom + count)
        frames[spoiled, rows] = 0 if source is None else frames[source, rows]
        answer = predict(frames)
        if count == 7:
            assert answer.status == "ok" and "(7 in all)" in answer.warnings[0]
            assert answer.excitations[0].x / zoom == pytest.approx(162, abs=2)
        else:
            assert answer.status == "missing_pixels" and "rows" in answer.message


@pytest.mark.parametrize("value", [0, np.nan, 7])
def test_so_it_is_in_a_finished_image(predict, frames, value):
    depth = depth_of(frames)
    depth[100:108] = value
    assert_soliton(predict(depth))
    depth[100:135] = value
    assert predict(depth).status == "missing_pixels"


def test_of_several_clouds_the_one_with_most_atoms_is_measured_unless_a_region_chooses(predict):
    image = photographed(cloud(100, 150, peak=1.2) + cloud(245, 50, (30, 26), 2.8, dip=0), waist=2)
    answer = predict(image)
    assert_soliton(answer, 112, 150)
    places = [int(number) for number in re.findall(r"\d+", answer.warnings[0])]
    assert places == pytest.approx([100, 150, 245, 50], abs=3)
    assert predict(image, region=(190, 0, 299, 100)).status == "no_excitation"
    alone = predict(image, region=(10, 70, 190, 230))
    assert_soliton(alone, 112, 150)
    assert alone.warnings == []


def test_a_black_stripe_does_not_make_two_clouds(predict):
    lab = Lab(lumps=(0, 0), odd_share=0)
    image = Scene.draw([], 1, lab).crop() * np.tanh((np.arange(164) - 70) / 6) ** 2
    assert not any("several clouds" in warning for warning in predict(image).warnings)


@pytest.mark.parametrize(
    ("name", "x"),
    [
        ("bayer.tif", 138.5),
        ("solis_series.asc", 138.5),
        ("soliton.spe", 138.5),
        ("two_clouds.npz", 204),
    ],
)
def test_files_from_the_field_give_their_soliton(predict, reference_data, name, x):
    (found,) = predict(reference_data / "field" / name).excitations
    assert (found.label, found.x) == ("longitudinal", pytest.approx(x, abs=3))


@pytest.mark.parametrize("binning", [(2, 1), (1, 2)])
def test_oblong_pixels_change_neither_the_angle_nor_the_place(predict, binning, tmp_path):
    (wide, high), turned = binning, ndimage.rotate(cloud(), -40, reshape=False, order=1)
    whole = photographed(turned)
    binned = whole.reshape(3, 240 // high, high, -1, wide).sum(axis=(2, 4), dtype=np.uint16)
    tags = {"resolution": (100 / wide, 100 / high), "photometric": "minisblack"}
    tifffile.imwrite(tmp_path / "binned.tif", binned, **tags)
    square = predict(whole)
    for answer in predict(binned, pixel_um=binning), predict(tmp_path / "binned.tif"):
        (found,), (expected,) = answer.excitations, square.excitations
        assert answer.angle == pytest.approx(square.angle, abs=2)
        assert (found.x * wide, found.y * high) == pytest.approx((expected.x, expected.y), abs=4)


def test_a_real_shot_binned_along_one_axis_keeps_its_side(predict, reference_data):
    (found,) = predict(reference_data / "field" / "binned_1x2.tif").excitations
    assert (found.variant, found.label, found.x) == ("bottom", "partial", pytest.approx(150, abs=3))
