"""Labels of every kind reach the detector and the classes, and the scores stay honest."""

import io
import json
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from gaborscope import load_model
from gaborscope.apparatus import Apparatus
from gaborscope.errors import InvalidInputError
from gaborscope.features.recipe import RECIPES
from gaborscope.images.shot import Shot
from gaborscope.model.detector import Detector
from gaborscope.model.model import Model
from gaborscope_cli.logged import logged_samples
from gaborscope_cli.main import app
from gaborscope_service.log.database import connect, log_path
from gaborscope_training.candidates import NONE, pair_up
from gaborscope_training.comparison import compare
from gaborscope_training.datasets.opening import open_data
from gaborscope_training.datasets.samples import DataSet, Mark, Sample
from gaborscope_training.detector import BALLAST
from gaborscope_training.evaluation import evaluate_model
from gaborscope_training.new_version import next_recipe
from gaborscope_training.simulation import physics, saving
from gaborscope_training.simulation.dips import draw_dip
from gaborscope_training.simulation.lab import Lab
from gaborscope_training.simulation.scene import Scene
from gaborscope_training.table import labelled_table
from gaborscope_training.training import train

SOLITONS, NOTHING = RECIPES["solitons"], "no_excitation"
QUIET = Lab(radius_x=(64, 64), off_centre=(0, 0), noise=(0.03, 0.03), odd_share=0, masked_share=0)


def cloud(seed, *positions):
    """Return a crop with a deep soliton at each offset from its middle column, 81.5."""
    random = np.random.default_rng(seed)
    dips = (replace(draw_dip("longitudinal", at, QUIET, random), depth=0.5) for at in positions)
    return replace(Scene.draw([], seed, QUIET), dips=tuple(dips)).crop()


def sample(image, label="", **fields):
    return Sample("shot", lambda: image, label, apparatus=Apparatus(angle=0), **fields)


def shifted(model, shift):
    """Return the model with a detector that is so many log-odds readier."""
    own = model.detector
    table = replace(own.table, intercept=own.table.intercept + shift)
    detector = Detector(own.features, table, own.percentiles)
    return Model("lab", 1, replace(model.artifact, detector=detector))


@pytest.fixture(scope="module")
def phantoms():
    return DataSet("phantoms", [sample(cloud(seed, 30), NOTHING) for seed in range(12)])


@pytest.fixture(scope="module")
def taught(phantoms):
    return train(phantoms, SOLITONS)


def test_phantoms_alone_give_a_model_with_the_bundled_classes_and_honest_counts(taught, phantoms):
    new, old = Model("lab", 1, taught.artifact), load_model()
    assert new.predict(cloud(50, -20)).probabilities == old.predict(cloud(50, -20)).probabilities
    assert sum(new.predict(one.load()).count for one in phantoms.samples) <= 2
    assert new.card.simulated and not new.card.unlearned
    rows = sum(len(SOLITONS.read(one.shot()).candidates) for one in phantoms.samples)
    for now, then in zip(new.detector.table.terms, old.detector.table.terms, strict=True):
        assert now.scores.shape == then.scores.shape
        assert (now.counts.sum() - then.counts.sum(), now.hits.sum()) == (rows, then.hits.sum())


def test_a_detector_is_never_scored_on_shots_that_it_or_its_forebear_was_taught(taught, phantoms):
    base = Model("lab", 1, taught.artifact)
    again = train(phantoms, SOLITONS, base=base)
    assert again.evaluation.scores == taught.evaluation.scores
    assert not compare(again.evaluation, base).results
    others = DataSet("others", [sample(cloud(60, -30), NOTHING, corrected=True)])
    heir = Model("lab", 2, train(others, SOLITONS, base=base).artifact)
    copies = DataSet("", [sample(one.load() * 1.01, NOTHING) for one in phantoms.samples])
    with pytest.raises(InvalidInputError, match="12 trained_on"):
        evaluate_model(labelled_table(copies, SOLITONS, heir.detector), heir)


def test_a_detector_that_agrees_is_left_alone(monkeypatch):
    monkeypatch.setattr("gaborscope_training.detector.fit_booster", None)
    right = [sample(cloud(seed, 10), "longitudinal", corrected=True) for seed in range(3)]
    artifact = train(DataSet("", right), SOLITONS).artifact
    assert artifact.detector.table is load_model().recipe.bundled_judge().table


def test_a_model_is_scored_by_its_own_detector_and_misses_have_their_column():
    shots = [sample(cloud(0, 10), "longitudinal"), sample(cloud(1), NOTHING)]
    blind = shifted(load_model(), -100)
    evaluation = evaluate_model(labelled_table(DataSet("", shots), SOLITONS, blind.detector), blind)
    at = [evaluation.classes.index(name) for name in ("longitudinal", NOTHING)]
    assert evaluation.confusion[np.ix_(at, at)].tolist() == [[0, 1], [0, 1]]


def test_a_class_on_a_missed_shot_trains_the_classes_and_the_detector(shots):
    rows, blind = [*range(8), *range(32, 40)], shifted(load_model(), -30)
    data = DataSet("", [sample(shots[0][row], str(shots[1][row])) for row in rows])
    assert not any(blind.predict(image).count for image in shots[0][rows])
    new = Model("lab", 2, train(data, SOLITONS, folds=2, base=blind).artifact)
    assert new.card.classes == {"longitudinal": 8, "partial": 8}
    for image in shots[0][rows]:
        candidates = blind.read(Shot.of(image, 0.0)).candidates
        best = candidates.confidences.argmax()
        assert new.detector(candidates.rows)[best] > 10 * candidates.confidences[best]


def test_each_excitation_is_a_row_and_a_phantom_spoils_the_nearest():
    image, model = cloud(0, -35, 0, 30), load_model()
    found = model.predict(image, angle=0).excitations
    marks = [Mark(one.label, (one.x, 0, 0), n) for n, one in enumerate(found)]

    def wrong(marks, is_complete):
        table = labelled_table(DataSet("", [sample(image).marked(marks, is_complete)]), SOLITONS)
        evaluation = evaluate_model(table, model)
        return evaluation.count, [one.name for one in evaluation.unanswered]

    assert wrong(marks, True) == (3, [])
    assert wrong(marks[:2], False) == (2, [])
    assert wrong(marks[:2], True) == (2, ["shot (excitation 1)"])


def test_only_a_stripe_is_matched_whatever_its_height():
    reading = SOLITONS.read(Shot.of(cloud(0, 10), 0.0))
    (index,) = reading.candidates.taken
    x, y = reading.candidates.point(index)
    places = np.array([[x, y + 40, 4], [x, y, 4]])
    assert pair_up(reading, places, stripes=True) == [index, NONE]
    assert pair_up(reading, places, stripes=False) == [NONE, index]


def test_a_label_file_names_excitations_by_number_or_place(tmp_path):
    for seed in range(3):
        np.save(tmp_path / f"{seed}.npy", cloud(seed, -30, 20))
    rows = [
        "file;label;excitation;x;y;count",
        f"0.npy;{NOTHING};1",
        "0.npy;vortex;0",
        "1.npy;partial;0;101,5;66;1",
        "2.npy;partial;2",
    ]
    (path := tmp_path / "labels.csv").write_text("\n".join(rows))
    table = labelled_table(open_data(path, Apparatus(angle=0)), SOLITONS)
    assert [(one.name, one.reason) for one in table.left_out] == [("2.npy", "no_such_excitation")]
    assert sorted(table.labels) == [NOTHING, "partial", "vortex"]
    for position, real in enumerate(([True, False], [False, True])):
        taken = SOLITONS.read(table.data.samples[position].shot()).candidates.taken
        weighed = table.measurements[position].weighed
        assert weighed.is_real[taken].tolist() == real
        assert weighed.is_known[taken].all()
    for row, advice in [
        ("0.npy;a;0", "earlier row"),
        ("0.npy;a;x", "whole"),
        ("0.npy;a;3;5", "both"),
    ]:
        path.write_text("\n".join([*rows, row]))
        with pytest.raises(InvalidInputError, match=f"line 6.*{advice}"):
            open_data(path)


def test_a_logged_label_finds_its_excitation_in_a_large_turned_cloud(client):
    scene = Scene.draw([], 0, QUIET)
    dips = (
        replace(draw_dip("longitudinal", at, QUIET, scene.random), depth=0.5) for at in (-30, 20)
    )
    np.save(body := io.BytesIO(), replace(scene, dips=tuple(dips)).frames((500, 560), 43, 2.2))
    reply = client.post("/predict?angle=43", content=body.getvalue()).json()
    client.put(f"/shots/{reply['id']}/label", json={"label": "vortex", "excitation": 1})
    (logged,) = logged_samples()
    # A detector that finds nothing has no excitation 1, so only the place can tell.
    table = labelled_table(DataSet("", [logged]), SOLITONS, shifted(load_model(), -100).detector)
    second = SOLITONS.read(logged.shot()).candidates.taken[1]
    assert np.flatnonzero(table.measurement(0).weighed.is_real).tolist() == [second]


def test_overruled_shots_are_still_scored(shots):
    files = [sample(image, str(label)) for image, label in zip(*shots, strict=True)]
    files[56:68] = [replace(one, label="partial", corrected=True) for one in files[56:68]]
    files[68:] = [replace(one, label="longitudinal") for one in files[68:]]
    evaluation = train(DataSet("", files), SOLITONS, folds=2).evaluation
    assert "overruled" in {one.reason for one in evaluation.untrained}
    assert evaluation.count == 72


def test_a_number_that_only_the_log_knows_is_not_used_again(client, gaborscope, no_report, home):
    np.save(body := io.BytesIO(), cloud(0, 10))
    reply = client.post("/predict", content=body.getvalue()).json()
    client.put(f"/shots/{reply['id']}/label", json={"label": "longitudinal"})
    with closing(connect(log_path(home))) as database:
        database.execute("UPDATE shots SET version = 7")
    assert "solitons:8" in gaborscope("train", "--name", "solitons", "--corrections").stdout


def test_every_bundled_detector_has_ballast():
    for name in {recipe.detector_from for recipe in RECIPES.values()} - {""}:
        features = {feature.name for feature in load_model(name).detector.features}
        assert features <= set(np.load(BALLAST / f"{name}.npz"))


def test_physics_shots_are_the_same_in_both_forms_and_default_to_their_recipe(gaborscope, tmp_path):
    shots = list(physics.photographs(25, seed=0))
    saving.save_photographs_npz(tmp_path / "shots.npz", shots)
    saving.save_photographs_folders(tmp_path / "shots", shots)
    for name in "shots.npz", "shots":
        data = open_data(tmp_path / name)
        read = {one.load().tobytes(): one for one in data.samples}
        assert len(read) == 25 and data.simulated
        for shot in shots:
            one = read[shot.image.tobytes()]
            assert (one.group, [*one.marks]) == (shot.state, shot.marks)
            assert one.apparatus.angle == pytest.approx(shot.angle)
            assert one.is_complete or one.label == NOTHING
        assert next_recipe(None, data).name == "physics"
        predicted = CliRunner().invoke(app, ["predict", str(tmp_path / name), "--model", "physics"])
        assert (predicted.exit_code, len(predicted.stdout.splitlines())) == (0, 25)
    scores = json.loads(
        gaborscope("evaluate", tmp_path / name, "--model", "physics", "--json").stdout
    )
    assert scores["count"] == sum(max(len(shot.truths), 1) for shot in shots)
