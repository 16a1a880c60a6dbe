import os
import subprocess
import sys

LOOP = """
from gaborscope.jit import compiled
from lab.constants import GAIN

@compiled
def amplified(value):
    return GAIN * value
"""
RUN = "from lab.loop import amplified as f; print(f(2), sum(f.stats.cache_hits.values()))"


def test_compiled_code_is_kept_until_any_source_changes(tmp_path):
    def value_and_cache_hits(gain):
        (tmp_path / "lab" / "constants.py").write_text(f"GAIN = {gain}")
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", RUN]
        ran = subprocess.run(command, cwd=tmp_path, env=environment, text=True, capture_output=True)
        assert ("Compiling" in ran.stderr) == ran.stdout.endswith(" 0\n")
        return ran.stdout.split()

    (tmp_path / "lab").mkdir()
    (tmp_path / "lab" / "loop.py").write_text(LOOP)
    assert value_and_cache_hits(8) == ["16", "0"]
    assert value_and_cache_hits(5) == ["10", "0"]
    assert value_and_cache_hits(5) == ["10", "1"]
    assert sorted(path.suffix for path in tmp_path.rglob("*.nb?")) == [".nbc", ".nbi"]


UNLOADED = """
import gc
from numba.core.dispatcher import Dispatcher
from gaborscope_service.app import warm_up

warm_up()
loops = [one for one in gc.get_objects() if issubclass(type(one), Dispatcher)]
ours = [one for one in loops if one.__module__.startswith("gaborscope")]
print(len(ours), *(one.__name__ for one in ours if not one.overloads))
"""


def test_a_service_loads_every_loop_before_its_first_shot():
    count, *unloaded = subprocess.check_output([sys.executable, "-c", UNLOADED], text=True).split()
    assert int(count) > 40 and not unloaded
