"""One shot is one shot, as a file or from the log, and no model is scored on its own shots."""

import io
import json
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from gaborscope.apparatus import Apparatus
from gaborscope.errors import InvalidInputError
from gaborscope.features.bank.recipe import BankRecipe
from gaborscope.features.recipe import RECIPES
from gaborscope.images.shot import Shot
from gaborscope.model.model import Model
from gaborscope.model.store import Store
from gaborscope_cli.logged import logged_samples
from gaborscope_service.log.pixels import pack_image, unpack_image
from gaborscope_training.comparison import compare
from gaborscope_training.datasets.samples import DataSet, Sample
from gaborscope_training.evaluation import evaluate_model
from gaborscope_training.folds import cross_validation
from gaborscope_training.identity.views import view_of
from gaborscope_training.measuring import identify
from gaborscope_training.simulation.lab import Lab
from gaborscope_training.simulation.physics import SHOTS_A_STATE, flat_shots
from gaborscope_training.simulation.scene import Scene
from gaborscope_training.table import labelled_table
from gaborscope_training.training import train

SOLITONS = RECIPES["solitons"]
BANK = BankRecipe(size=(32, 32), colour=True, kept=("bright_mean", "fine_texture_mean"))


def file(image, label="a", name="file", angle=None, **fields):
    return Sample(name, lambda: image, str(label), apparatus=Apparatus.of(angle=angle), **fields)


def logged(image, label="a", recipe=SOLITONS, change=lambda crop: crop, **settings):
    kept = unpack_image(pack_image(change(recipe.read(Shot.of(image, **settings)).image)))
    return file(kept, label, "logged", angle=0.0, corrected=True, view=view_of(recipe))


def table_of(*samples, recipe=SOLITONS):
    return labelled_table(DataSet("shots.npz", samples), recipe)


def reasons(table):
    return [image.reason for image in table.left_out]


def found_otherwise(crop):
    """As by a release that fits the cloud's centre, size and angle a little differently."""
    matrix, middle = np.array([[1.03, 0.05], [-0.05, 0.98]]), np.array([66, 82])
    return ndimage.affine_transform(crop, matrix, middle - matrix @ middle + [1.4, -0.6], order=1)


@pytest.mark.parametrize(
    "posted",
    [{}, {"angle": 43}, {"angle": -70}, {"saturation_counts": 3000}, {"change": found_otherwise}],
)
def test_raw_frames_are_the_same_shot_however_they_were_posted(posted):
    frames = [Scene.draw(["partial"], seed).frames((260, 280)) for seed in range(3)]
    table = table_of(*map(file, frames), *(logged(one, **posted) for one in frames))
    assert reasons(table) == ["duplicate"] * 3
    assert {sample.name for sample in table.samples} == {"file"}


@pytest.mark.parametrize(("posted", "listed"), [({"angle": 20}, None), ({}, 20)])
def test_a_long_cloud_is_known_though_each_angle_crops_other_pixels(client, posted, listed):
    cigar = Lab(radius_x=(220, 221), aspect=(0.2, 0.2))
    frames = [Scene.draw(["partial"], seed, cigar).frames((260, 600), 10) for seed in range(2)]
    for one in frames:
        np.save(body := io.BytesIO(), one)
        reply = client.post("/predict", params=posted, content=body.getvalue()).json()
        client.put(f"/shots/{reply['id']}/label", json={"label": "partial"}).raise_for_status()
    files = [file(one, "partial", angle=listed) for one in frames]
    assert reasons(table_of(*files, *logged_samples())).count("duplicate") == 2


def test_a_shot_posted_twice_is_one_shot_and_its_correction_replaces_the_files_label(shots):
    twice = logged(shots[0][0], "b"), logged(shots[0][0], "b", angle=5)
    assert reasons(table_of(*twice)) == ["duplicate"]
    (kept,) = table_of(file(shots[0][0], "a", group="may"), *twice).samples
    assert (kept.label, kept.group, kept.corrected) == ("b", "may", True)
    assert table_of(file(shots[0][0], "a", part="test"), *twice).parts.tolist() == ["test"]


@pytest.mark.parametrize("noise", [0, 0.002, 0.03])
def test_photographs_of_one_cloud_behind_the_same_dust_are_different_shots(noise):
    cloud = Scene.draw(["longitudinal"], 1, Lab(noise=(0, 0), masked_share=0)).crop()
    y, x = np.indices(cloud.shape)
    squared, random = (x - 95) ** 2 + (y - 50) ** 2, np.random.default_rng(0)
    dust = np.cos(squared / 40) * np.exp(-squared / 400) * (noise > 0)
    images = [
        cloud ** (1 + index / 200) + 0.1 * dust + noise * random.standard_normal(cloud.shape)
        for index in range(12)
    ]
    table = table_of(*map(file, images), logged(images[0]))
    assert len(set(table.identities.shots)) == 12


def test_shots_that_may_be_one_are_not_merged_but_stay_in_one_fold(shots):
    images, labels = shots[0][::6], shots[1][::6]
    noisy = [
        Scene.draw(["partial"], s, Lab(noise=(0.04, 0.04), peak=(2, 2), radius_x=(64, 64))).crop()
        for s in range(4)
    ]
    noise = 0.1 * np.random.default_rng(0).standard_normal((4, 132, 164))
    pairs = [file(image, "partial", str(i % 4)) for i, image in enumerate([*noisy, *noisy + noise])]
    table = table_of(*map(file, images, labels), *pairs)
    names = np.array([sample.name for sample in table.samples])
    assert sum(names != "file") == 8
    for fold in cross_validation(table, 3, 2, seed=0).folds:
        assert {*names[fold.fitted]} & {*names[fold.held_out]} <= {"file"}
    split = table_of(replace(pairs[0], part="test"), pairs[4])
    assert reasons(split) == ["maybe_duplicate"]


@pytest.mark.parametrize("trained_with", [BANK, BANK.model_copy(update={"size": (40, 28)})])
def test_a_bank_knows_its_logged_images_and_tells_one_changed_pixel(trained_with):
    picture = np.random.default_rng(0).integers(0, 200, (48, 48, 3))
    alike = picture.copy()
    alike[20, 20, 1] += 30
    table = table_of(file(picture), file(alike), logged(picture, "a", BANK), recipe=trained_with)
    assert [(image.name, image.reason) for image in table.left_out] == [("logged", "duplicate")]


def test_labelling_the_training_shots_in_the_log_leaves_the_score_as_it_was(
    client, gaborscope, save_npz, shots, no_report, home
):
    labels = np.random.default_rng(0).permutation(shots[1][::2])
    path = save_npz(images=shots[0][::2], labels=labels)
    gaborscope("train", path, "--name", "lab")
    for image, label in zip(shots[0][::2], labels, strict=True):
        np.save(body := io.BytesIO(), image)
        reply = client.post("/predict?model=lab", content=body.getvalue()).json()
        client.put(f"/shots/{reply['id']}/label", json={"label": label}).raise_for_status()
    printed = gaborscope("train", path, "--name", "lab", "--corrections").stdout
    assert "36 duplicate" in printed
    assert "cannot be compared" in printed
    assert Store(home).get("lab:2").card.scores == Store(home).get("lab:1").card.scores
    # The stored model knows its shots without their files.
    table = labelled_table(DataSet("", logged_samples()), SOLITONS)
    with pytest.raises(InvalidInputError, match="36 trained_on"):
        evaluate_model(table, Store(home).get("lab:1"))


@pytest.fixture(scope="module")
def forms(shots):
    """Each of 36 shots as a file and from the log, and what 24 of each form trained."""
    order = np.random.default_rng(0).permutation(56)[:36]
    files = [file(shots[0][row], shots[1][row]) for row in order]
    crops = [logged(shots[0][row], shots[1][row], angle=1.0) for row in order]
    on_files = train(DataSet("shots.npz", files[:24]), SOLITONS, folds=2)
    on_crops = train(DataSet("24 corrected shots", crops[:24]), SOLITONS, folds=2)
    return files, crops, on_files, on_crops


def released(trained):
    return Model("lab", 1, replace(trained.artifact, signatures={}))


def test_a_model_of_logged_shots_is_not_scored_on_their_files(forms):
    files, crops, _, on_crops = forms
    table = table_of(*files)
    assert evaluate_model(table, Model("lab", 1, on_crops.artifact)).count == 12
    assert evaluate_model(table, released(on_crops), logged=lambda: crops).count == 12
    for log in (crops[:20], []):
        with pytest.raises(InvalidInputError, match="maybe_trained_on"):
            evaluate_model(table, released(on_crops), logged=lambda log=log: log)


def test_a_released_model_of_files_is_compared_on_logged_shots_only_beside_its_files(forms):
    files, crops, on_files, on_crops = forms
    alone = compare(on_crops.evaluation, released(on_files))
    assert not alone.results
    assert "Give all of its files" in json.dumps(alone.left_out)
    beside = train(DataSet("", files[:24] + crops), SOLITONS, folds=2).evaluation
    (result,) = compare(beside, released(on_files)).results
    assert (result.shots, len(result.old_right)) == ("corrected shots", 12)
    saved = table_of(*(replace(crop, view="", corrected=False) for crop in crops[:24]), *files[24:])
    assert evaluate_model(saved, released(on_files), logged=lambda: crops).count == 12


def test_pictures_of_one_state_with_cores_are_several_shots():
    # The second state's pictures all have the same grain.
    shots, recipe = flat_shots([0, 0, 1000]), RECIPES["cores"]
    images = [shot.image for shot in shots[SHOTS_A_STATE:][:6]]
    samples = [*map(file, images), logged(images[0], recipe=recipe)]
    identities = identify(DataSet("shots.npz", samples), [view_of(recipe)])
    assert identities.shots.tolist() == [0, 1, 2, 3, 4, 5, 0]
