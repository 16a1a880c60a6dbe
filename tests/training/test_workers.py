import subprocess
import sys

TRAINING = """
import time
from joblib import Parallel, delayed
from gaborscope_training.workers import workers

def work():
    print("working", flush=True)
    time.sleep(45)

with workers(2):
    Parallel()(delayed(work)() for _ in range(2))
"""


def test_the_workers_end_with_a_killed_training():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", TRAINING], **pipes) as training:
        assert training.stdout.readline().startswith(b"working")
        training.kill()
        # The workers share this output, so it ends only when the last of them has.
        training.communicate(timeout=30)
