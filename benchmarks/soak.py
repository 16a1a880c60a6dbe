"""Post many shots, and watch the worker's memory and the log's size. Linux only.

python benchmarks/soak.py [SHOTS]
"""

import re
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness.live_server import serving
from harness.log_client import CROP, Caller

CAP_BYTES = 200_000_000
REPORTS = 10


def resident_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) * 1024 / 1e6


def main(shots: int = 200_000) -> None:
    with (
        tempfile.TemporaryDirectory() as home,
        serving(GABORSCOPE_HOME=home, GABORSCOPE_MAX_LOG_BYTES=str(CAP_BYTES)) as server,
    ):
        print(f"Ready in {server.seconds_to_ready:.1f} s. The cap is {CAP_BYTES / 1e6:.0f} MB.")
        print("  shots  memory MB  log MB  write-ahead MB  median ms  99th ms")
        caller, labelled = Caller(server.port), []
        for report in range(1, REPORTS + 1):
            labelled.append(caller.label(caller.predict()["id"], "vortex")["id"])
            times = [
                caller.milliseconds("POST", f"/predict?shot={report}-{n}", CROP)
                for n in range(shots // REPORTS)
            ]
            log, ahead = (Path(home, f"shots.sqlite{end}").stat().st_size for end in ("", "-wal"))
            print(
                f"{report * len(times):7} {resident_megabytes(server.process.pid):10.1f}"
                f" {log / 1e6:7.1f} {ahead / 1e6:15.1f}"
                f" {np.median(times):10.2f} {np.percentile(times, 99):8.2f}",
                flush=True,
            )
            assert log <= CAP_BYTES
            assert caller.call("GET", "/health")["warnings"] == []
        kept = caller.call("GET", "/shots?corrected=true")["shots"]
        assert [shot["id"] for shot in kept] == labelled[::-1]


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
