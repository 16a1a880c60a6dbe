import tracemalloc

import numpy as np
import pytest

from gaborscope.apparatus import Apparatus
from gaborscope.errors import InvalidInputError, UnreadableImageError
from gaborscope.features.recipe import RECIPES
from gaborscope_training.datasets.opening import open_data
from gaborscope_training.simulation.scene import Scene
from gaborscope_training.table import labelled_table
from gaborscope_training.training import train

SOLITONS = RECIPES["solitons"]


def save_files(folder, images):
    for name, image in images.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(folder / name, image)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("order", "CF")
def test_an_npz_gives_its_images_in_any_order(tmp_path, save, order):
    images = np.arange(5 * 20 * 30, dtype=">u2").reshape(5, 20, 30)
    save(tmp_path / "a.npz", images=np.asarray(images, order=order), labels=np.c_[[1, 0, 1, 2, 2]])
    samples = open_data(tmp_path / "a.npz").samples
    assert [sample.label for sample in samples] == ["1", "0", "1", "2", "2"]
    for index in (3, 0, 4):
        assert np.array_equal(samples[index].load(), images[index])


def test_measuring_never_holds_the_whole_npz(tmp_path, shots):
    images = np.zeros((400, *shots[0].shape[1:]), np.float32)
    np.savez_compressed(tmp_path / "a.npz", images=images, labels=["a"] * 400)
    tracemalloc.start()
    table = labelled_table(open_data(tmp_path / "a.npz"), SOLITONS)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(table.left_out) == 399
    assert peak < images.nbytes / 2


@pytest.mark.parametrize(
    ("arrays", "advice"),
    [
        ({"labels": np.array(["a"])}, "one entry an image"),
        ({"labels": np.array([print] * 72)}, "Python objects"),
        ({"images": np.zeros((20, 20))}, "first axis"),
        ({"split": np.array(["holdout"] * 72)}, "train, val or test"),
    ],
)
def test_a_faulty_npz_is_refused_with_advice(save_npz, arrays, advice):
    with pytest.raises(InvalidInputError, match=advice):
        open_data(save_npz(**arrays))


def test_a_cut_npz_is_refused(save_npz):
    path = save_npz()
    path.write_bytes(path.read_bytes()[:100_000])
    with pytest.raises(InvalidInputError, match="damaged"):
        open_data(path)


def test_folders_give_the_part_and_the_class(tmp_path):
    names = ["train/cat/run1/a.npy", "Validation/dog/b.npy", "train/cat/.hidden.npy"]
    save_files(tmp_path, dict.fromkeys(names, np.ones((20, 20))))
    (tmp_path / "SIMULATED.txt").touch()
    data = open_data(tmp_path)
    assert {(s.part, s.label) for s in data.samples} == {("train", "cat"), ("val", "dog")}
    assert len(data.samples) == 2
    assert data.simulated


def test_files_of_raw_frames_are_one_shot_and_take_the_angle(tmp_path):
    frames = Scene.draw(["longitudinal"], 1).frames((240, 300), angle=43)
    names = (f"longitudinal/7_{role}.npy" for role in ("atoms", "probe", "dark"))
    save_files(tmp_path, dict(zip(names, frames, strict=True)))
    (sample,) = open_data(tmp_path, Apparatus(angle=43)).samples
    assert np.array_equal(sample.load(), frames)
    assert sample.shot().angle == 43
    assert len(labelled_table(open_data(tmp_path, Apparatus(angle=43)), SOLITONS)) == 1


def test_links_out_of_the_folder_are_not_followed(tmp_path):
    save_files(tmp_path, {"private/a.npy": np.ones((20, 20))})
    (tmp_path / "data" / "cat").mkdir(parents=True)
    (tmp_path / "data" / "cat" / "a.npy").symlink_to(tmp_path / "private" / "a.npy")
    (tmp_path / "data" / "dog").symlink_to(tmp_path / "private")
    samples = open_data(tmp_path / "data").samples
    assert len(samples) == 2
    for sample in samples:
        with pytest.raises(UnreadableImageError, match="outside"):
            sample.load()


def test_every_image_is_either_used_or_named_with_its_reason(tmp_path, shots):
    images, labels = shots
    files = {f"{label}/{i}.npy": images[i] for i, label in enumerate(labels[:56])}
    files |= {
        "longitudinal/copy.npy": images[0].astype(float),
        "partial/disputed.npy": images[1],
        "partial/blank.npy": np.zeros((132, 164)),
        "vortex/only.npy": images[-1],
        "loose.npy": images[-2],
    }
    save_files(tmp_path, files)
    (tmp_path / "partial" / "cut.npy").write_bytes(b"\x93NUMPY")
    table = labelled_table(open_data(tmp_path), SOLITONS)
    named = *table.left_out, *table.failed, *table.tiny_classes()
    assert {image.name: image.reason for image in named} == {
        "longitudinal/copy.npy": "duplicate",
        "longitudinal/1.npy": "conflicting_labels",
        "partial/disputed.npy": "conflicting_labels",
        "partial/blank.npy": "no_atoms",
        "partial/cut.npy": "unreadable",
        "vortex/only.npy": "tiny_class",
        "loose.npy": "no_label",
    }
    assert len(table) + len(table.left_out) == len(files) + 1


def test_a_copy_of_a_test_image_leaves_the_training_part(save_npz, shots):
    path = save_npz(images=shots[0][[0, 0]], labels=["a", "a"], split=["train", "test"])
    assert labelled_table(open_data(path), SOLITONS).parts.tolist() == ["test"]


@pytest.mark.parametrize("labels", [("Partial", "partial"), ("1", "1.0"), ("2,5", "02.50")])
def test_two_spellings_of_a_class_are_refused(save_npz, shots, labels):
    path = save_npz(images=shots[0][:2], labels=labels)
    with pytest.raises(InvalidInputError, match=f"'{labels[0]}'.*'{labels[1]}'. Spell each"):
        labelled_table(open_data(path), SOLITONS)


def test_images_without_clouds_point_to_the_bank(save_npz):
    noise = np.random.default_rng(0).random((12, 28, 28))
    data = open_data(save_npz(images=noise, labels=["a", "b"] * 6))
    with pytest.raises(InvalidInputError, match="--recipe bank"):
        train(data, SOLITONS)
