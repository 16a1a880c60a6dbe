import base64
import io
import multiprocessing
import os
import pickle
import re
import signal
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from html import escape
from operator import call
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from gaborscope import load_model
from gaborscope.features.bank.recipe import BankRecipe
from gaborscope.images.shot import Shot
from gaborscope.model.answers import Explanation
from gaborscope.model.model import Model
from gaborscope.plots.documents import explanation_document
from gaborscope.plots.images import image_plot
from gaborscope.plots.picture import ExplainedShot, picture, plots_of
from gaborscope.plots.pixels import thumbnail
from gaborscope.plots.terms import importances_plot, term_plot
from gaborscope.samples import SAMPLES
from gaborscope_cli.main import app
from gaborscope_service.drawing import DrawingProcess
from gaborscope_service.page.views import term_svg
from gaborscope_training.datasets.opening import open_data
from gaborscope_training.report import render_report
from gaborscope_training.training import train


def texts_of_plots(html):
    """Return the text in each plot. Parsing them also shows that each is well-formed."""
    plots = re.findall(r"data:image/svg\+xml;base64,([^\"]+)", html)
    return ["|".join(ElementTree.fromstring(base64.b64decode(p)).itertext()) for p in plots]


def assert_stands_alone(html):
    assert all(link.startswith(("data:", "#")) for link in re.findall('(?:src|href)="(.*?)"', html))
    assert "<script" not in html and "data-plot" not in html


def test_the_report_shows_scores_mistakes_and_each_classs_terms(trained):
    artifact, evaluation = trained
    mistakes = evaluation.mistakes()
    html = render_report("lab", artifact, evaluation, mistakes)
    assert_stands_alone(html)
    assert f"{evaluation.scores.accuracy:.1%}" in html
    assert len(mistakes) == html.count("data:image/png") > 0
    assert all(escape(image.name) in html for image in (*mistakes, *evaluation.left_out))
    plots = texts_of_plots(html)
    for name in artifact.tables.names:
        assert any(f"What matters for {name}" in plot for plot in plots)
        assert any(f"Two features together → {name}" in plot for plot in plots)
        assert sum(f"→ {name}" in plot for plot in plots) == 5
    assert any("What matters for real" in plot for plot in plots)
    assert "<b>$part$" not in html and "&lt;b&gt;$part$" in html


def test_names_with_markup_or_dollars_stay_text(model):
    name = r"<script>$\nonsense{$</script>" + "\n\0渦"
    explained = ExplainedShot.of(model, Shot.of(np.load(SAMPLES / "partial.npy")), name)
    html = explanation_document(model, explained)
    assert_stands_alone(html)
    assert any("For and against <b>$part$</b>" in plot for plot in texts_of_plots(html))
    assert picture(model, explained).png().startswith(b"\x89PNG")


def test_a_feature_that_never_varied_can_be_drawn(trained):
    term = trained.artifact.tables.terms[0]
    one_bin = {name: getattr(term, name)[:1] for name in ("scores", "spread", "counts", "hits")}
    tables = type(trained.artifact.tables)(
        [
            replace(one, terms=(replace(term, cuts=(np.empty(0),), **one_bin),))
            for one in trained.artifact.tables.classes
        ]
    )
    flat = np.ones_like(trained.artifact.percentiles)
    model = Model("flat", 1, replace(trained.artifact, tables=tables, percentiles=flat))
    assert "this one" in term_svg(call, model, "plain", model.feature_names[0], [1.0])


def test_a_clouds_higher_rows_are_shown_at_the_top(model):
    rising = np.arange(32, dtype=np.float32)[:, np.newaxis].repeat(32, axis=1)
    for recipe, top_is_brighter in (model.recipe, True), (BankRecipe(), False):
        shown = np.array(Image.open(io.BytesIO(thumbnail(rising, recipe))).convert("L"))
        assert (shown[0, 0] > shown[-1, 0]) == top_is_brighter


def test_a_bank_model_points_at_the_stripes_that_decided(tmp_path):
    images = np.random.default_rng(0).normal(1, 0.005, (41, 48, 96))
    images[20:, 4:16, 70:90] += 0.5 * np.sin(np.arange(20))
    np.savez(tmp_path / "set.npz", images=images[:40], labels=["plain"] * 20 + ["striped"] * 20)
    recipe = BankRecipe(size=(24, 48), kept=("very_fine_vertical_peak", "very_fine_vertical_top"))
    model = Model("bank", 1, train(open_data(tmp_path / "set.npz"), recipe, folds=2).artifact)

    explained = ExplainedShot.of(model, Shot.of(images[40]))
    answer = explained.explanation
    assert answer.label == "striped" and " images" in answer.reasons[0]
    box = answer.deciding_terms[0].boxes[0]
    assert 60 < box.left < 80 < box.right <= 96 and 0 <= box.top < 10 < box.bottom < 24
    plots = texts_of_plots(explanation_document(model, explained))
    assert sum("comes from" in plot for plot in plots) == len(answer.deciding_terms)


def test_the_command_prints_reasons_or_json_and_writes_a_page(tmp_path):
    shot, page = str(SAMPLES / "vortex.npy"), tmp_path / "out.html"
    answer = Explanation.model_validate_json(
        CliRunner().invoke(app, ["explain", shot, "--json"]).stdout
    )
    text = " ".join(CliRunner().invoke(app, ["explain", shot, "--html", str(page)]).stdout.split())
    (taken,) = (one for one in answer.candidates if one.taken)
    html = page.read_text("utf-8")
    assert_stands_alone(html)
    assert len(texts_of_plots(html)) == 6 + len(answer.deciding_terms) + len(taken.reasons)
    for sentence in (
        *answer.reasons,
        *taken.reasons,
        answer.what_would_change.sentence,
        "simulated shots",
    ):
        assert sentence in text
        assert escape(sentence).replace("&#x27;", "&#39;") in html


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_drawing_goes_on_after_its_process_is_killed():
    model, others = load_model(), set(multiprocessing.active_children())
    with closing(DrawingProcess()) as drawing:
        first = term_svg(drawing.call, model, "partial", "", [])
        (process,) = set(multiprocessing.active_children()) - others
        os.kill(process.pid, signal.SIGKILL)
        assert first == term_svg(drawing.call, model, "partial", "", [])
    assert "What matters for partial" in first


def test_a_plot_can_be_drawn_without_loading_models_or_features():
    shot, plots = Shot.of(np.load(SAMPLES / "vortex.npy")), [image_plot(np.eye(3), (3, 3))]
    for model in map(load_model, ("solitons", "physics", "cores")):
        plots += plots_of(model, ExplainedShot.of(model, shot))
        plots += [term_plot(model.detector.terms[0]), importances_plot(model.detector.terms)]
    heavy = "{'numba', 'scipy', 'pydantic', 'fastapi'} & {*sys.modules}"
    check = f"import pickle, sys; pickle.load(sys.stdin.buffer); sys.exit(len({heavy}))"
    assert subprocess.run([sys.executable, "-c", check], input=pickle.dumps(plots)).returncode == 0


def test_the_service_does_not_import_matplotlib():
    check = "import sys, gaborscope_service.app; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
