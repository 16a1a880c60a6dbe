import io
from operator import call

import numpy as np
import pytest
from scipy.special import logit
from typer.testing import CliRunner

from gaborscope import load_model
from gaborscope.images.shot import Shot
from gaborscope.plots.picture import ExplainedShot, picture
from gaborscope_cli.main import app
from gaborscope_service.page.views import explanation_fragment


def upload(image):
    file = io.BytesIO()
    np.save(file, image)
    return file.getvalue()


def test_a_core_is_explained_by_the_terms_of_its_confidence(cores, cloud_with):
    answer = cores.explain(cloud_with([(70, 60)]))
    (core,), terms = answer.excitations, answer.explanations["core"]
    assert (answer.status, answer.label, answer.probabilities) == ("ok", "core", {"core": 1})
    total = terms.intercept + sum(part.contribution for part in terms.contributions)
    assert total == pytest.approx(logit(core.confidence), abs=1e-3)
    assert "were core" in answer.reasons[0]
    assert answer.what_would_change.runner_up == "no_excitation"
    assert cores.tabularize(cloud_with([(70, 60)])).region.x == core.x


def test_what_would_change_a_core_makes_it_none(cores, cloud_with):
    shallow = (cloud_with([(70, 60)]) * share + cloud_with() * (1 - share) for share in (0.5, 0.7))
    answers = [
        answer for answer in map(cores.explain, shallow) if answer.what_would_change.possible
    ]
    assert answers
    for answer in answers:
        change = answer.what_would_change
        row = [*(answer.features | {change.feature: change.needed}).values()]
        assert cores.detector(np.array([row]))[0] < 0.5 < answer.excitations[0].confidence


def test_every_core_of_many_is_explained_and_drawn_but_not_every_speck(cores, cloud_with):
    sites = [(x, y) for x in range(30, 135, 11) for y in range(25, 130, 11)]
    image = cloud_with(sites, 4, "box") + np.random.default_rng(1).normal(0, 0.2, (150, 160))
    explained = ExplainedShot.of(cores, Shot.of(image), excitation=70)
    weighed = explained.explanation.candidates
    assert sum(one.taken for one in weighed) == explained.explanation.count >= 100
    assert len(weighed) == explained.explanation.count + 40 < len(explained.reading.candidates)
    assert all(one.reasons for one in weighed)
    assert picture(cores, explained).png().startswith(b"\x89PNG")
    assert "core (" not in explained.chosen.heading()
    assert "Excitation 71: taken" in explanation_fragment(call, cores, explained)


def test_corrections_teach_it_that_a_labs_dust_speck_is_no_core(client, cloud_with):
    def speck(seed):
        return cloud_with([(100, 90)], 3, seed=seed)

    for seed in range(12):
        answer = client.post("/predict?model=cores", content=upload(speck(seed))).json()
        assert answer["label"] == "core"
        labelled = client.put(f"/shots/{answer['id']}/label", json={"label": "no_excitation"})
        assert labelled.is_success
    result = CliRunner().invoke(app, ["train", "--corrections", "--name", "cores", "--jobs", "1"])
    assert result.exit_code == 0, result.output
    taught = load_model("cores:2")
    assert taught.predict(speck(50)).status == "no_excitation"
    answer = taught.explain(cloud_with([(60, 70)], 9))
    assert answer.label == "core"
    assert answer.explanations["core"].logit == next(c.logit for c in answer.candidates if c.taken)


def test_a_ratio_is_said_as_a_share_or_a_multiple(cores):
    features = {feature.name: feature for feature in cores.recipe.features}
    assert features["hole_size"].describe(0.042) == "the hole's width is 4.2% of the cloud's radius"
    assert "depth is 8.3 times the cloud's usual" in features["hole_prominence"].describe(8.28)
    assert all(" over " not in feature.describe(2.0) for feature in features.values())
