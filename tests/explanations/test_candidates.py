import re
from dataclasses import replace
from operator import call

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.special import logit
from typer.testing import CliRunner

from gaborscope import load_model
from gaborscope.features.solitons.dip_features import DIP_FEATURES
from gaborscope.images.shot import Shot
from gaborscope.model.model import Model
from gaborscope.model.overview import overview_of
from gaborscope.model.rows import rows_of
from gaborscope.model.wording import summary_of
from gaborscope.plots.candidates import candidates_plot, draw_flows, marks_of
from gaborscope.plots.picture import NO_CANDIDATE, ExplainedShot, plots_of
from gaborscope.samples import SAMPLES
from gaborscope_cli.main import app
from gaborscope_service.page.views import explanation_fragment, model_fragment, term_svg
from gaborscope_training.simulation.scene import Scene

ROWS, COLUMNS = np.mgrid[-65.5:66, -81.5:82]
SMOOTH = 2 * np.clip(1 - (COLUMNS / 65) ** 2 - (ROWS / 52) ** 2, 0, 1) ** 1.5


@pytest.fixture(scope="module")
def two():
    """Two solitons, and a bad column that is no excitation."""
    image = Scene.draw(["longitudinal"] * 2, 3).crop()
    image[:, 132] -= 0.6
    return ExplainedShot.of(load_model(), Shot.of(image, 0.0), excitation=1)


def test_a_candidates_contributions_sum_to_the_logit_of_its_confidence(two):
    candidates = two.explanation.candidates
    assert {one.taken for one in candidates} == {True, False}
    for one in candidates:
        total = one.intercept + sum(part.contribution for part in one.contributions)
        assert total == pytest.approx(one.logit)
        assert total == pytest.approx(logit(one.confidence), abs=1e-3)


def test_the_taken_candidates_are_the_excitations(two):
    answer = two.explanation
    taken = [one for one in answer.candidates if one.taken]
    assert [one.confidence for one in taken] == [one.confidence for one in answer.excitations]
    assert [one.x for one in taken] == pytest.approx([one.x for one in answer.excitations])
    assert all(one.taken == (one.confidence > 0.5) for one in answer.candidates)
    assert [mark.name for mark in two.marks[:3]] == ["1", "2", "a"]
    assert two.weighed(two.chosen) is taken[1]


def test_a_candidates_first_reason_is_its_strongest_term_for_the_verdict(two):
    detector = load_model().detector
    for index, one in enumerate(two.explanation.candidates):
        first = detector.deciding_terms(two.reading.candidates, index)[0]
        strongest = (max if one.taken else min)(part.contribution for part in one.contributions)
        assert first.contribution == strongest
        assert first.count < 2 or f"{first.hits:,} of " in one.reasons[0]
        assert not one.reasons[0].startswith(("Against", "In its favour"))


def test_no_excitation_is_explained_by_its_best_candidate(tmp_path):
    image = Scene.draw([], 3).crop()
    image[:, 100] -= 0.6
    np.save(shot := tmp_path / "shot.npy", image)
    model = load_model()
    explained = ExplainedShot.of(model, Shot.of(image, 0.0))
    best = max(explained.explanation.candidates, key=lambda one: one.confidence)
    assert explained.explanation.status == "no_excitation"
    assert explained.weighed(explained.chosen) is best

    text = " ".join(CliRunner().invoke(app, ["explain", str(shot), "--angle", "0"]).stdout.split())
    assert "Candidate a: not taken" in text and all(reason in text for reason in best.reasons)
    html = explanation_fragment(call, model, explained)
    assert 'alt="For and against taking candidate a"' in html and "label=&amp;term=" in html


def test_a_confidence_of_zero_is_shown_as_not_known(two):
    answer = two.explanation.model_copy(deep=True)
    answer.excitations[0].confidence = 0.0
    assert [row["confidence"] for row in rows_of(answer)] == [
        None,
        answer.excitations[1].confidence,
    ]
    assert summary_of(answer).count("confidence") == 1


def test_a_cloud_without_candidates_says_so():
    explained = ExplainedShot.of(load_model(), Shot.of(SMOOTH, 0.0))
    assert NO_CANDIDATE in explanation_fragment(call, load_model(), explained)


@pytest.mark.parametrize("shape", [(60, 480), (132, 164), (240, 60)])
def test_a_dozen_labels_stay_apart_on_a_cloud_in_its_true_proportions(two, shape):
    marks = [replace(two.marks[0], name=str(n), column=shape[1] / 2 + n) for n in range(12)]
    plot = candidates_plot(np.ones(shape), marks, None)
    plot.place(figure := Figure((plot.width, plot.height)), 0, 0, plot.width)
    figure.draw_without_rendering()
    (axes,) = figure.axes
    boxes = [text.get_window_extent() for text in axes.texts]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 12
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
    cloud = axes.child_axes[0].bbox
    assert cloud.height / cloud.width == pytest.approx(shape[0] / shape[1])


@pytest.mark.parametrize(("variant", "sense"), [("counterclockwise", 1), ("clockwise", -1)])
def test_the_arrow_around_a_core_turns_as_its_flow_does(two, variant, sense):
    answer = two.explanation.model_copy(deep=True)
    answer.excitations[0].variant = variant
    mark, *_ = marks_of(two.reading.candidates, answer)
    draw_flows(axes := Figure().add_subplot(), [mark], 132)
    x, y = axes.lines[1].get_data()
    assert np.all(sense * np.diff(np.unwrap(np.arctan2(y - mark.row, x - mark.column))) > 0)


def test_a_model_has_only_the_panels_that_its_features_use():
    shot, titles = Shot.of(np.load(SAMPLES / "partial.npy")), {}
    for name in "solitons", "physics":
        model = load_model(name)
        titles[name] = " ".join(
            plot.title for plot in plots_of(model, ExplainedShot.of(model, shot))
        )
    for panel in "quadrant", "Gabor filter", "profiles":
        assert panel in titles["solitons"] and panel not in titles["physics"]


def test_a_model_shows_its_detector_and_says_whose_it_is():
    own = load_model()
    borrowing = Model("lab", 1, replace(own.artifact, detector=None))
    for model, source, words in (own, "own", "model's own"), (borrowing, "bundled", "bundled one"):
        detector = overview_of(model).detector
        assert detector.source == source and words in model_fragment(model)
        assert len(detector.importances) == len(model.detector.table.terms)
        assert {shape.term for shape in detector.shapes} <= {f.name for f in detector.features}
    assert "→ real" in term_svg(call, own, "", detector.shapes[0].term, [])


@pytest.mark.parametrize("value", [-2.3, -0.001, 0.0, 0.004, 0.6, 1.0, 30.0, 4321.0])
def test_no_dip_feature_is_worded_with_a_negative_share_or_an_exponent(value):
    for feature in DIP_FEATURES:
        assert not re.search(r"-\d|\de[+-]|[{}]", feature.describe(value)), feature.name
