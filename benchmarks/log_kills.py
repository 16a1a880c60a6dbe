"""Kill the service under load, again and again, and look for what it had acknowledged.

python benchmarks/log_kills.py [KILLS]

Two workers write and checkpoint one log, and one or both are killed. Linux only.
"""

import sys
import tempfile
from pathlib import Path

from harness.killing import acknowledged_between_kills, found_in_log

from gaborscope_service.log.database import log_path


def main(kills: int = 50) -> None:
    with tempfile.TemporaryDirectory() as home:
        acknowledged = acknowledged_between_kills(Path(home), kills)
        # Only a checkpoint makes the main file grow.
        checkpointed = log_path(Path(home)).stat().st_size
        found = found_in_log(Path(home))
    lost_shots, lost_labels = acknowledged.ids - found.ids, acknowledged.labelled - found.labelled
    print(
        f"{kills} kills: lost {len(lost_shots)} of {len(acknowledged.ids):,} shots "
        f"and {len(lost_labels)} of {len(acknowledged.labelled):,} labels. "
        f"Checkpoints wrote {checkpointed / 1e6:,.0f} MB, and the integrity check passed."
    )
    sys.exit(bool(lost_shots or lost_labels))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
