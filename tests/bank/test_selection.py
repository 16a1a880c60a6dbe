import numpy as np
import pytest

from gaborscope_training.fitting import fit_tables
from gaborscope_training.selection import select_tails, tails_of


@pytest.fixture
def values():
    return np.random.default_rng(0).standard_normal((400, 300))


def columns_for(values, target, limit):
    return np.unique(select_tails(tails_of(values), target, limit) // 2).tolist()


def own_contributions(tables, rows, label):
    index = tables.names.index(label)
    return np.array([tables.by_class(row)[index] for row in tables.contributions(rows)])


def test_the_columns_behind_the_target_are_found(values):
    target = values[:, [7, 120, 299]].sum(axis=1) > 0
    assert columns_for(values, target, 3) == [7, 120, 299]


def test_a_class_in_the_middle_of_a_column_is_found(values):
    assert columns_for(values, abs(values[:, 42]) < 0.5, 2) == [42]


def test_copies_of_a_strong_column_do_not_crowd_out_a_weaker_one(values):
    target = 2 * values[:, 0] + values[:, 200] > 0
    values[:, 1:10] = values[:, :1] + 0.01 * values[:, 1:10]
    assert 200 in columns_for(values, target, 3)


def test_only_the_order_of_the_values_matters(values):
    target = values[:, 3] > values[:, 4]
    assert columns_for(values, target, 20) == columns_for(np.exp(5 * values), target, 20)


def test_constant_columns_are_left_out(values):
    values[:, 5:] = 1.0
    assert columns_for(values, values[:, 0] > 0, 10) == [0, 1, 2, 3, 4]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("members", [0, 1, 3])
def test_a_handful_of_rows_still_gives_distinct_tails(values, members):
    chosen = select_tails(tails_of(values[:6]), np.arange(6) < members)
    assert len(set(chosen)) == len(chosen) >= 5


def test_a_class_that_needs_many_features_gets_them():
    values = np.random.default_rng(0).standard_normal((6000, 60))
    assert {*columns_for(values, values[:, :40].sum(axis=1) > 0, 50)} == {*range(40)}


@pytest.mark.parametrize("rare_value", [-1.0, 1.0])
def test_a_feature_with_two_values_is_learned(values, rare_value):
    labels = np.where(np.arange(400) % 5, "common", "rare")
    values[:, 9] = rare_value * (labels == "rare")
    tables = fit_tables(values[:300], labels[:300])
    assert (tables.logits(values[300:]).argmax(axis=1) == (labels[300:] == "rare")).all()


def test_a_table_without_variation_gives_each_class_its_share():
    tables = fit_tables(np.ones((20, 60)), np.repeat(["a", "b"], [15, 5]))
    assert 0.6 < tables.probabilities(np.ones((1, 60)))[0, 0] < 0.8


def test_classes_that_separate_get_few_reasons_and_bounded_log_odds(values):
    kinds = np.arange(400) % 4
    values += 3 * (np.arange(300) % 4 == kinds[:, np.newaxis])
    tables, new = fit_tables(values[:300], kinds[:300].astype(str)), values[300:]
    assert (tables.logits(new).argmax(axis=1) == kinds[300:]).all()
    assert abs(tables.logits(new)).max() < 20
    sizes = np.sort(abs(own_contributions(tables, new[::4], "0")), axis=1)
    assert np.median(sizes[:, -5:].sum(axis=1) / sizes.sum(axis=1)) >= 0.5


def test_a_class_that_is_marked_by_nothing_unusual_has_a_reason(values):
    labels = np.where(np.arange(400) % 10, "flawless", "flawed")
    values[labels == "flawed", :100] += 5
    own = own_contributions(fit_tables(values, labels), values[labels == "flawless"], "flawless")
    assert (own.max(axis=1) > 1).mean() > 0.9
