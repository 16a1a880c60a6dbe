"""Tries to break a live service, under a cap on its memory and on each request's time.

    python benchmarks/fuzz.py [FOLDER...]

Runs schemathesis against the OpenAPI description. Then posts cut-off and bit-flipped copies of a
shot in every format, and of each file in the folders. Exits with 1 on a 5xx, a hang or bad JSON.
"""

import resource
import sys
import tempfile
from pathlib import Path

import httpx2
from harness.fuzzing import MOST_SECONDS, every_format, post_damaged, run_schemathesis
from harness.live_server import serving

COPIES = 150
MOST_BYTES = 4 * 2**30

if __name__ == "__main__":
    files = [(path.read_bytes(), "") for name in sys.argv[1:] for path in Path(name).iterdir()]
    with tempfile.TemporaryDirectory() as home, serving(GABORSCOPE_HOME=home) as server:
        resource.prlimit(server.process.pid, resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
        run_schemathesis(server.url, home)
        with httpx2.Client(base_url=server.url, timeout=MOST_SECONDS) as client:
            print(post_damaged(client, every_format() + files, COPIES))
