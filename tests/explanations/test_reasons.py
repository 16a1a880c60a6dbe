import re

import numpy as np
import pytest

from gaborscope import load_model
from gaborscope.features.base import Feature
from gaborscope.model.reasons import TOO_FEW, Reasons
from gaborscope.model.tables import Term
from gaborscope.model.terms import NamedTerm
from gaborscope.samples import SAMPLES


def within(deciding, model, table):
    """Mark the training rows that a reason counts."""
    inside = np.ones(len(table), bool)
    for span in deciding.ranges:
        values = table.values[:, model.feature_names.index(span.feature)]
        inside &= (span.low <= values) & (values < span.high)
    return inside


def test_every_sentences_figures_are_those_of_the_training_table(model, table, explain_row):
    kinds = set()
    for row in table.values:
        answer = explain_row(row)
        of_class = table.labels == answer.label
        for sentence, deciding in zip(answer.reasons, answer.deciding_terms, strict=False):
            inside = within(deciding, model, table)
            hits, count = int((inside & of_class).sum()), int(inside.sum())
            assert (deciding.hits, deciding.count) == (hits, count)
            assert count == 1 or f"In training, {hits} of {count} such shots" in sentence
            if count < TOO_FEW:
                assert "too few to go by" in sentence and "%" not in sentence
            else:
                rate, overall = map(int, re.findall(r"(\d+)%", sentence))
                assert rate == pytest.approx(100 * hits / count, abs=1)
                assert overall == round(100 * of_class.mean())
                assert f"{'was' if hits == 1 else 'were'} {answer.label}," in sentence
            kinds.add(len(deciding.ranges))
    assert kinds == {1, 2}


def test_such_shots_include_the_shot_and_are_a_minority(model, table, explain_row):
    for index, row in enumerate(table.values):
        for deciding in explain_row(row).deciding_terms:
            inside = within(deciding, model, table)
            assert inside[index] and inside.mean() < 0.5


def test_reasons_are_the_strongest_terms_for_and_then_against(table, explain_row):
    for row in table.values[::5]:
        answer = explain_row(row)
        parts = answer.explanations[answer.label].contributions
        ranked = sorted((part.contribution for part in parts), reverse=True)
        given = [deciding.contribution for deciding in answer.deciding_terms]
        in_favour = [score for score in given if score > 0]
        assert in_favour == ranked[: len(in_favour)]
        assert given[len(in_favour) :] == ([ranked[-1]] if ranked[-1] < 0 else [])
        against = [reason.startswith(f"Against {answer.label}: ") for reason in answer.reasons]
        assert against[: len(given)] == [score < 0 for score in given]


def test_a_sentence_gives_the_value_in_the_labs_words(model, table, explain_row):
    row = np.median(table.values, axis=0)
    row[model.feature_names.index("amplitude_difference")] = np.log(2.1)
    reasons = " ".join(explain_row(row).reasons).lower()
    assert "the dip is 2.10 times deeper in the top half than in the bottom half" in reasons


def test_an_aside_in_a_meaning_is_closed_before_the_verb():
    skew = Feature("skew", "", "the skew, positive to the left")
    assert skew.describe(0.63) == "the skew, positive to the left, is 0.63"


def test_a_model_says_which_of_nists_classes_it_lacks():
    for name, lacks in ("paper", True), ("solitons", False), ("physics", False):
        reasons = load_model(name).explain(SAMPLES / "canted.npy").reasons
        assert ("has no class canted" in reasons[-1]) == lacks


def test_a_value_beyond_the_training_data_is_called_that(table, explain_row):
    answer = explain_row(table.values.max(axis=0) + 1)
    assert answer.deciding_terms
    for reason in answer.reasons[: len(answer.deciding_terms)]:
        assert "beyond all the training shots" in reason


@pytest.mark.parametrize(
    ("values", "contribution", "ending"),
    [
        ([2.5, 2.5], 1, "In training, 27 of 30 such shots (90%) were ring, against 45% overall."),
        ([2.5, 6.5], 1, "In training, 9 of 10 such shots were ring: too few to go by."),
        ([0.5, 9.5], 1, "Training had no such shots, so this term is a guess."),
        ([8.5, 8.5], 1, "Given the other features, it counts the opposite way."),
        ([8.5, 8.5], -1, "No term speaks for ring: the other classes are less likely still."),
    ],
)
def test_weak_evidence_is_called_weak(values, contribution, ending):
    counts = 10 * np.eye(10, dtype=int)
    hits, edges = np.diag([9] * 5 + [0] * 5), np.arange(11.0)
    pair = Term((0, 1), (edges[1:-1],) * 2, counts * 0.0, counts * 0.0, counts, hits)
    features = Feature("a", "px", "the size"), Feature("b", "", "the tilt")
    terms = {"ring": [NamedTerm("ring", "a & b", features, (edges, edges), pair)]}
    reasons = Reasons(terms, np.linspace([0, 0], [10, 10], 101), "shots")
    assert reasons.fields("ring", values, np.array([contribution]))["reasons"][-1].endswith(ending)


@pytest.mark.parametrize(("hits", "says_little"), [(11, True), (8, True), (20, False)])
def test_a_rate_near_the_overall_one_is_not_passed_off_as_the_reason(hits, says_little):
    counts, edges = np.array([100, 900]), np.arange(3.0)
    table = Term((0,), (edges[1:-1],), counts * 0.0, counts * 0.0, counts, np.array([hits, 80]))
    terms = {"ring": [NamedTerm("ring", "a", (Feature("a", "px", "the size"),), (edges,), table)]}
    reasons = Reasons(terms, np.linspace([0], [2], 101), "shots")
    (reason,) = reasons.fields("ring", [0.5], np.array([1.2]))["reasons"]
    assert ("this says little" in reason) == ("+1.20 in log-odds" in reason) == says_little


def test_the_contributions_sum_to_the_logits_and_give_the_probabilities(table, explain_row):
    answer = explain_row(table.values[0])
    sigmoids = {name: 1 / (1 + np.exp(-one.logit)) for name, one in answer.explanations.items()}
    for name, one in answer.explanations.items():
        total = one.intercept + sum(part.contribution for part in one.contributions)
        assert total == pytest.approx(one.logit)
        assert answer.probabilities[name] == pytest.approx(sigmoids[name] / sum(sigmoids.values()))
        for part in one.contributions:
            assert part.values == [answer.features[name] for name in part.term.split(" & ")]
