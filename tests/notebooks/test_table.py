import h5py
import numpy as np
import pytest

from gaborscope import load_model
from gaborscope_training.simulation.scene import Scene


@pytest.fixture(scope="module")
def stack():
    return np.array([Scene.draw(["longitudinal"] * n, 0).crop() for n in (2, 0, 1)])


def test_a_stack_has_a_row_for_each_excitation_with_its_features(stack):
    model = load_model()
    table = model.table(stack, pixel_um=2)
    assert table.index.tolist() == [0, 0, 1, 2]
    assert table.status.tolist() == ["several", "several", "no_excitation", "ok"]
    assert table.loc[1, ["position", "skew"]].isna().all()
    second, row = model.explain(stack[0], excitation=1), table.iloc[1]
    assert row[model.feature_names].tolist() == [*second.features.values()]
    assert row.excitation_width == second.excitations[1].width
    assert row.position_um == 2 * second.excitations[1].position
    assert model.table(list(stack), pixel_um=2).equals(table)


def test_files_bring_their_variables_and_an_unreadable_one_gets_a_row(stack, tmp_path):
    for number, variables in enumerate([{"hold": 0.5, "skew": 7}, {"hold": 0.7, "mode": "fast"}]):
        with h5py.File(tmp_path / f"{number}.h5", "w") as file:
            file.create_group("globals").attrs.update(variables)
            file["images/side/depth"] = stack[number + 1]
    (tmp_path / "2.h5").write_bytes(b"\0\1")
    table = load_model().table(tmp_path)
    assert table.status.tolist() == ["no_excitation", "ok", "unreadable"]
    assert table.hold[:2].tolist() == [0.5, 0.7]
    assert (table["var.skew"][0], table["mode"][1]) == (7, "fast")
    assert table.position_um.dtype == table.hold.dtype == float
    assert load_model().table(sorted(map(str, tmp_path.glob("*.h5")))).equals(table)
