import csv

import numpy as np
import pytest

from gaborscope.errors import InvalidInputError
from gaborscope_training.datasets.opening import open_data
from gaborscope_training.reproduction import running
from gaborscope_training.reproduction.table_one import (
    FEATURE_SETS,
    paper_table,
    with_features,
    with_flips,
)


def differences(table, label, feature):
    return table.keeping([feature]).values[table.labels == label]


def test_the_flips_make_every_partial_a_top_one_and_every_vortex_clockwise(save_npz):
    plain = paper_table(open_data(save_npz()))
    flipped = with_flips(plain)
    assert differences(plain, "partial", "amplitude_difference").min() < 0
    assert differences(flipped, "partial", "amplitude_difference").min() > 0
    assert differences(plain, "vortex", "skew_difference").max() > 0
    assert differences(flipped, "vortex", "skew_difference").max() < 0
    untouched = [table.values[table.labels == "longitudinal"] for table in (plain, flipped)]
    assert np.array_equal(*untouched)


def test_the_feature_sets_are_the_papers(save_npz):
    table = paper_table(open_data(save_npz()))
    assert [with_features(table, name).values.shape[1] for name in FEATURE_SETS] == [
        5,
        6,
        11,
        10,
        15,
    ]


def test_other_classes_than_the_papers_are_refused(save_npz):
    with pytest.raises(InvalidInputError, match="Table 1 needs the classes"):
        paper_table(open_data(save_npz(labels=["longitudinal", "partial"] * 36)))


def test_without_torch_the_ebms_are_reproduced(gaborscope, save_npz, tmp_path, monkeypatch):
    monkeypatch.setattr(running, "has_torch", lambda: False)
    monkeypatch.setattr(running, "render_report", lambda *_: "report")
    monkeypatch.setattr(running.table_one, "FEATURE_SETS", ("GF",))
    out = tmp_path / "out"
    ran = gaborscope(
        "reproduce", save_npz(simulated=True), "--out", out, "--folds", 2, "--repeats", 1
    )
    rows = csv.DictReader((out / "table1.csv").read_text().splitlines())
    accuracy = {
        (row["images"], row["flips"]): float(row["percent"])
        for row in rows
        if (row["method"], row["metric"]) == ("GF+EBM", "accuracy")
    }
    assert accuracy.pop(("real, as published", "True")) == 84.8
    assert accuracy.keys() == {("simulated", "True"), ("simulated", "False")}
    assert accuracy["simulated", "True"] > 100 * 32 / 72
    assert ".[networks]" in ran.stderr
    assert ran.stdout == (out / "table1.md").read_text("utf-8")
