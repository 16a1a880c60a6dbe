import copy
import pickle
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest

from gaborscope import GaborscopeError, load_model
from gaborscope.samples import SAMPLES
from gaborscope_training import to_interpret
from gaborscope_training.simulation.scene import Scene


def tags_of(html):
    parser, tags = HTMLParser(), []
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(html)
    return tags


def test_an_explanation_shows_the_chosen_excitation_in_a_frame_of_its_own():
    model, image = load_model(), Scene.draw(["longitudinal", "partial"], 4).crop()
    explanation = model.explain(image, excitation=1)
    ((tag, attributes),) = tags_of(explanation._repr_html_())
    assert (tag, attributes["sandbox"]) == ("iframe", None)
    assert f"Why {explanation.excitations[1].label}" in attributes["srcdoc"]
    assert explanation.excitations[0].label != explanation.excitations[1].label

    assert explanation == model.explain(image, excitation=1)
    assert pickle.loads(pickle.dumps(explanation)) == explanation
    image[:] = image[::-1].copy()
    with pytest.raises(GaborscopeError, match="has changed"):
        explanation._repr_html_()


def test_a_pickled_or_copied_model_gives_the_same_explanation(any_model):
    unused = pickle.dumps(any_model)
    holes = SAMPLES.parents[2] / "tests/features/holes.npy"
    image = holes if any_model.name == "cores" else SAMPLES / "vortex.npy"
    expected = any_model.explain(image)
    used = pickle.dumps(any_model)
    for twin in pickle.loads(unused), pickle.loads(used), copy.deepcopy(any_model):
        assert twin.explain(image) == expected


def test_interpret_gives_our_logits_also_on_the_edges_of_bins(any_model):
    random, terms = np.random.default_rng(0), any_model.tables.terms
    values = [[*column] for column in any_model.artifact.percentiles[[0, 50, -1]].T]
    for term in terms:
        for column, cuts in zip(term.columns, term.cuts, strict=True):
            values[column] += [*cuts, *np.nextafter(cuts, -np.inf)]
    rows = np.column_stack([random.choice(own, 2000) for own in values])
    classifiers = to_interpret(any_model)
    theirs = [classifiers[name].decision_function(rows) for name in any_model.tables.names]
    np.testing.assert_allclose(np.transpose(theirs), any_model.tables.logits(rows), 0, 1e-9)
    importances = np.concatenate([ebm.term_importances() for ebm in classifiers.values()])
    np.testing.assert_allclose(importances, [term.importance for term in terms])


def test_interpret_draws_our_terms_and_contributions():
    model = load_model()
    ours, ebm = model.explain(SAMPLES / "vortex.npy"), to_interpret(model)["vortex"]
    parts = ours.explanations["vortex"].contributions
    (bars, *_) = ebm.explain_local(pd.DataFrame([ours.features])).visualize(0).data
    strongest = max(parts, key=lambda part: part.contribution)
    assert bars.y[np.argmax(bars.x)].startswith(strongest.term)
    assert max(bars.x) == strongest.contribution

    overall, (single, *_, pair) = ebm.explain_global(), model.explainer.terms["vortex"]
    assert {*overall.visualize().data[0].y} <= {part.term for part in parts}
    (curve,) = [line for line in overall.visualize(0).data if line.name == "Main"]
    assert [*curve.y[:-1]] == [*single.table.scores]
    np.testing.assert_array_equal(overall.visualize(len(parts) - 1).data[0].z, pair.table.scores.T)


def test_an_excitation_that_is_not_there_is_refused():
    with pytest.raises(GaborscopeError, match="this shot has 1"):
        load_model().explain(SAMPLES / "vortex.npy", excitation=1)
