import numpy as np
import pytest

from gaborscope import load_model
from gaborscope.model.artifact import PERCENTILES, Artifact, read_artifact, write_artifact
from gaborscope.model.tables import Tables
from gaborscope_training.fitting import BOOSTING, class_table, fit_booster


def test_scores_from_a_stored_artifact_equal_interprets_own(tmp_path):
    paper, random = load_model("paper"), np.random.default_rng(0)
    values = random.normal(size=(1500, len(paper.feature_names))).round(2)
    labels = np.digitize(values[:, 0] * values[:, 1] + values[:, 2], [-0.5, 0.8])
    boosters = [fit_booster(values, labels == k, BOOSTING | {"outer_bags": 2}, 0) for k in range(3)]
    tables = Tables(
        [
            class_table(name, boosters[k], np.arange(values.shape[1]), values, labels == k)
            for k, name in enumerate(paper.tables.names)
        ]
    )
    percentiles = np.percentile(values, PERCENTILES, axis=0)
    write_artifact(Artifact(paper.recipe, tables, paper.card, percentiles, np.zeros(0)), tmp_path)

    # New rows, rows beyond the training range, and rows that lie exactly on cuts.
    on_cuts = np.column_stack([random.choice(bins[0], 200) for bins in boosters[0].bins_])
    rows = np.vstack([random.normal(0, 2, (500, values.shape[1])), on_cuts])
    theirs = np.column_stack([booster.decision_function(rows) for booster in boosters])
    assert any(len(term.columns) == 2 for term in tables.terms)
    assert read_artifact(tmp_path).tables.logits(rows) == pytest.approx(theirs, abs=1e-9, rel=0)
