"""From times to ids, in a log whose clock may have been wrong.

Ids always rise, and times rise with them until the clock is set back. So between two such steps
a period is one range of ids, which bisection finds and every index can use.
"""

import math
from bisect import bisect_left
from itertools import pairwise

import apsw

# A shot is timed before it waits its turn to be written, so times are out of order by this much.
SLACK_SECONDS = 2.0

EVERY_ID = range(10**18)


def id_ranges(database: apsw.Connection, since: float, until: float) -> list[range]:
    """Return ranges that hold every shot of a period in Unix seconds, and few others."""

    def time_from(shot_id: int, stop: int) -> float:
        following = "SELECT time FROM shots WHERE id >= ? AND id < ? ORDER BY id LIMIT 1"
        time = database.execute(following, (shot_id, stop)).get
        return math.inf if time is None else float(time)

    def within_period(ids: range) -> range:
        first, stop = (
            bisect_left(ids, moment, key=lambda shot_id: time_from(shot_id, ids.stop))
            for moment in (since - SLACK_SECONDS, until + SLACK_SECONDS)
        )
        return ids[first:stop]

    if (since, until) == (-math.inf, math.inf):
        return [EVERY_ID]
    steps = [step for (step,) in database.execute("SELECT id FROM clock_steps ORDER BY id")]
    stretches = (range(*ends) for ends in pairwise([EVERY_ID.start, *steps, EVERY_ID.stop]))
    return [ids for ids in map(within_period, stretches) if ids]
