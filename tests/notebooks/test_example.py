import json
from pathlib import Path

import pytest

NOTEBOOK = Path(__file__).parents[2] / "examples" / "notebook.ipynb"


def test_the_notebook_runs_and_finds_the_simulated_frequency():
    cells = [c for c in json.loads(NOTEBOOK.read_bytes())["cells"] if c["cell_type"] == "code"]
    names = {}
    for cell in cells:
        assert not cell["outputs"]
        exec("".join(cell["source"]), names)
    names["scratch"].cleanup()
    assert names["scan"].oscillation.frequency == pytest.approx(2.6, rel=0.01)
