from contextlib import closing
from datetime import UTC, datetime
from types import SimpleNamespace

import apsw
import pytest
from harness.log_client import CROP
from hypothesis import given
from hypothesis import strategies as st

from gaborscope_service.log import writer
from gaborscope_service.log.database import connect, log_path
from gaborscope_service.log.queries import ShotFilter

NOW, YEAR = 1_800_000_000, 365 * 86400


@pytest.fixture
def post_at(client, monkeypatch):
    def post(seconds):
        monkeypatch.setattr(writer, "time", SimpleNamespace(time=lambda: seconds))
        return client.post("/predict", content=CROP).json()["id"]

    return post


def listed(client, **query):
    return [shot["id"] for shot in client.get("/shots", params=query).json()["shots"]][::-1]


@pytest.mark.parametrize("wrong", [NOW + YEAR, NOW - YEAR, 0])
def test_one_shot_with_a_wrong_clock_hides_no_other(client, post_at, wrong):
    first, odd, *later = ids = [post_at(at) for at in (NOW, wrong, NOW + 10, NOW + 20, NOW + 30)]
    assert ids == sorted(set(ids), key=int) == listed(client)
    assert listed(client, since=NOW, until=NOW + 60) == [first, *later]
    assert listed(client, since=NOW + 20, until=NOW + 30) == [later[1]]
    assert listed(client, since=wrong, until=wrong + 1, order="least_certain") == [odd]
    assert listed(client, after=odd) == later


def test_ids_keep_rising_in_a_new_log(post_at, home):
    ahead = post_at(NOW + YEAR)
    log_path(home).unlink()
    assert int(post_at(NOW)) > int(ahead)


def test_pages_of_a_migrated_log_hold_exactly_the_shots_of_a_period(format_1_log, home):
    # The clock jumps both ways, and the workers' shots are a little out of order.
    times = [NOW + start + n - n % 2 * 1.5 for start in (0, 90, 10, -50, 20) for n in range(30)]
    ids = format_1_log(times)
    # The cap has dropped the shots on both sides of a step, all but a labelled one.
    with closing(apsw.Connection(str(log_path(home)))) as database:
        database.execute("UPDATE shots SET correction = 'canted' WHERE id = ?", (ids[50],))
        database.execute("DELETE FROM shots WHERE id < ? AND correction = ''", (ids[65],))
    times, ids = ([values[50], *values[65:]] for values in (times, ids))

    @given(st.integers(-60, 130), st.integers(0, 100), st.sampled_from(["newest", "least_certain"]))
    def check(start, length, order):
        period = NOW + start, NOW + start + length
        since, until = (datetime.fromtimestamp(moment, UTC) for moment in period)
        wanted, found = ShotFilter(since=since, until=until, order=order), []
        while rows := wanted.rows(database, "id", 7):
            found += [shot_id for _, shot_id in rows]
            wanted.before = rows[-1][0]
        expected = [n for n, at in zip(ids, times, strict=True) if period[0] <= at < period[1]]
        uncorrected = [n for n in expected if n != ids[0]]
        assert found == (expected[::-1] if order == "newest" else uncorrected)

    with closing(connect(log_path(home))) as database:
        assert database.execute("SELECT id FROM clock_steps").get == [ids[1], ids[26]]
        check()
