"""A log of many shots, written in one statement. They have no images."""

from contextlib import closing
from pathlib import Path

from gaborscope import load_model
from gaborscope_service.log.database import connect, log_path
from harness.log_client import CROP

# A shot every ten seconds. One in a hundred is clipped, and one in twenty is corrected.
# If the clock was a year ahead for the first, each later id is just the next number.
_FILL = """
WITH RECURSIVE numbers(n) AS (VALUES (1) UNION ALL SELECT n + 1 FROM numbers WHERE n < :rows)
INSERT INTO shots (
    id, time, shot, model, version, status, label, certainty, correction, reply, features, image
) SELECT
    iif(:ahead, 1731536010000000 + n - 1, 1700000000000000 + n * 10000000),
    1700000000 + n * 10 + iif(:ahead AND n = 1, 31536000, 0), 'run' || n, 'solitons', 1,
    iif(n % 100 = 1, 'clipped', 'ok'), iif(n % 100 = 1, '', iif(n % 30, 'longitudinal', 'vortex')),
    (n * 7919 % 1000) / 1000.0, iif(n % 20, '', 'partial'), :reply, :features, x''
FROM numbers
"""


def fill(home: Path, rows: int, clock_was_ahead: bool = False) -> None:
    model = load_model()
    reply = model.predict(CROP).model_dump_json().encode()
    with closing(connect(log_path(home))) as database:
        features = model.artifact.percentiles[50].tobytes()
        values = {"rows": rows, "ahead": clock_was_ahead, "reply": reply, "features": features}
        database.execute(_FILL, values)
