import numpy as np
import pytest
from scipy import ndimage

from gaborscope import load_model, read_image

NOISE = np.random.default_rng(0).normal(0, 4, (132, 164))


@pytest.fixture
def soliton(reference_data):
    return read_image(reference_data / "nist" / "fritsch2020_soliton_132x164.npy")


@pytest.mark.parametrize("model", ["solitons", "paper"])
@pytest.mark.parametrize(
    ("change", "column"),
    [
        (lambda image: image, 100.5),
        (lambda image: image[:, ::-1], 62.5),
        (lambda image: image[::-1], 100.5),
        (lambda image: np.roll(image, (2, 2), (0, 1)), 102.5),
        (lambda image: np.roll(image, (-2, -1), (0, 1)), 99.5),
        (lambda image: image * 0.003 - 7, 100.5),
        (lambda image: image + NOISE, 100.5),
    ],
)
def test_the_real_soliton_is_longitudinal_however_it_is_disturbed(soliton, model, change, column):
    answer = load_model(model).predict(change(soliton))
    assert (answer.label, answer.count) == ("longitudinal", 1)
    assert answer.excitations[0].x == pytest.approx(column, abs=2.5)


@pytest.mark.parametrize("zoom", [1, 2])
def test_the_real_soliton_is_found_lying_flat_and_enlarged(reference_data, zoom):
    image = read_image(reference_data / "nist" / "fritsch2020_soliton_139x139.npy")
    answer = load_model().predict(ndimage.zoom(image, zoom))
    assert (answer.label, answer.angle) == ("longitudinal", 90)
    assert answer.excitations[0].y == pytest.approx(88 * zoom, abs=2 * zoom)


@pytest.mark.parametrize("angle", [43, None])
def test_raw_frames_give_the_true_position(reference_data, angle):
    shots = np.load(reference_data / "nist" / "soldet_frames.npz")
    for frames, position in zip(shots["frames"], shots["position"], strict=True):
        answer = load_model().predict(frames, angle)
        assert answer.angle == pytest.approx(43, abs=1)
        assert [found.position for found in answer.excitations] == pytest.approx(
            [position], abs=1.5
        )


def test_soldets_crops_get_its_classes_and_variants(reference_data):
    crops, model = np.load(reference_data / "nist" / "soldet_crops.npz"), load_model()
    found = [model.predict(image).excitations[0] for image in crops["images"]]
    ours = np.array([f"{one.variant}_{one.label}".strip("_") for one in found])
    assert np.mean(ours == crops["labels"]) >= 0.96


@pytest.mark.parametrize(
    ("files", "status"),
    [
        ("MIT_side.fits", "clipped"),
        ("MIT_box.npy", "no_excitation"),
        ("Rice_0050_atoms.fits Rice_0050_light.fits Rice_0050_dark.fits", "no_excitation"),
        ("Rice_0050_light.fits Rice_0050_atoms.fits Rice_0050_dark.fits", "swapped_frames"),
        ("Rice_0050_column.ascii", "no_excitation"),
        (
            "Columbia_opaque_atoms.bmp Columbia_opaque_light.bmp Columbia_opaque_dark.bmp",
            "saturated",
        ),
        ("Technion_cloud_atoms.tif Technion_cloud_light.tif", "no_excitation"),
        ("Technion_empty_atoms.tif", "no_atoms"),
        ("JQI_ring_atoms.tiff JQI_ring_light.tiff JQI_ring_dark.tiff", "unfamiliar"),
        ("JQI_ring_atoms.tiff", "unfamiliar"),
    ],
)
def test_a_labs_shot_without_a_soliton_gets_a_true_status(reference_data, files, status):
    frames = [read_image(reference_data / "labs" / name) for name in files.split()]
    answer = load_model().predict(frames)
    assert (answer.status, answer.label, answer.count) == (status, "", 0)


def test_no_thin_cloud_gets_a_class(reference_data):
    model, images = load_model(), read_image(reference_data / "labs" / "JQI_1d.h5")
    assert {model.predict(image).status for image in images} == {"unfamiliar"}
