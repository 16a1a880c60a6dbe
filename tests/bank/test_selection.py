import numpy as np
import pytest

from gaborscope_training.selection import select_columns


@pytest.fixture
def values():
    return np.random.default_rng(0).standard_normal((400, 300))


def test_the_columns_behind_the_target_are_found(values):
    target = values[:, [7, 120, 299]].sum(axis=1) > 0
    assert select_columns(values, target, 3).tolist() == [7, 120, 299]


def test_a_class_in_the_middle_of_a_column_is_found(values):
    assert select_columns(values, abs(values[:, 42]) < 0.5, 1).tolist() == [42]


def test_copies_of_a_strong_column_do_not_crowd_out_a_weaker_one(values):
    target = 2 * values[:, 0] + values[:, 200] > 0
    values[:, 1:10] = values[:, :1] + 0.01 * values[:, 1:10]
    assert 200 in select_columns(values, target, 3)


def test_only_the_order_of_the_values_matters(values):
    target = values[:, 3] > values[:, 4]
    plain, stretched = (select_columns(v, target, 20) for v in (values, np.exp(5 * values)))
    assert plain.tolist() == stretched.tolist()


def test_constant_columns_are_left_out(values):
    values[:, 5:] = 1.0
    assert select_columns(values, values[:, 0] > 0, 10).tolist() == [0, 1, 2, 3, 4]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("members", [0, 1, 3])
def test_a_handful_of_rows_still_gives_distinct_columns(values, members):
    assert len(set(select_columns(values[:6], np.arange(6) < members, 50))) == 50
