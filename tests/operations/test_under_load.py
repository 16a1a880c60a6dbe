"""These talk to a real server, because they are about connections, processes and signals."""

import json
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from threading import Event

import apsw
import pytest
from harness.killing import found_in_log
from harness.live_server import serving
from harness.log_client import CROP, Caller
from prometheus_client.parser import text_string_to_metric_families

from gaborscope_service.log.database import log_path


def begin_upload(port, length=None):
    """Send the headers alone, and return once the service has the request in hand."""
    caller = Caller(port)
    headers = {"Content-Length": str(length or len(CROP)), "Expect": "100-continue"}
    caller.request("POST", "/predict", headers=headers)
    assert caller.sock.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 100"
    return caller


def post(port):
    with closing(Caller(port)) as caller:
        caller.request("POST", "/predict", CROP)
        return caller.getresponse()


def until_status(port, status):
    return next(reply for reply in (post(port) for _ in range(2000)) if reply.status == status)


@pytest.fixture(scope="module")
def small_home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def small_server(small_home):
    with serving(
        GABORSCOPE_HOME=str(small_home),
        GABORSCOPE_MAX_REQUESTS="6",
        GABORSCOPE_MAX_BODY_BYTES="100000",
    ) as server:
        yield server


def test_overload_is_refused_and_dropped_uploads_free_their_places(small_server):
    port = small_server.port
    with ExitStack() as uploads:
        for _ in range(6):
            uploads.callback(begin_upload(port).close)
        refused = post(port)
        assert (refused.status, refused.headers["Retry-After"]) == (503, "1")
        assert uploads.enter_context(closing(Caller(port))).call("GET", "/health")
    assert until_status(port, 200)


def test_unfinished_uploads_share_a_budget_of_bytes(small_server):
    port = small_server.port
    with ExitStack() as uploads:
        for _ in range(4):
            uploads.enter_context(closing(begin_upload(port, 100_000))).send(bytes(99_999))
        uploads.enter_context(closing(Caller(port))).call("GET", "/health")  # lets those arrive
        assert until_status(port, 503)
        small = uploads.enter_context(closing(Caller(port)))
        assert small.call("POST", "/predict", json.dumps([[0] * 16] * 16).encode())
    assert until_status(port, 200)


def test_a_stalled_upload_loses_its_place(home):
    with serving(GABORSCOPE_MAX_REQUESTS="1", GABORSCOPE_UPLOAD_SECONDS="0.5") as server:
        with closing(begin_upload(server.port)) as stalled:
            response = stalled.getresponse()
            assert (response.status, json.load(response)["status"]) == (408, "request_timeout")
        assert until_status(server.port, 200)


def test_sigterm_finishes_the_request_in_hand(home):
    with serving() as server, closing(begin_upload(server.port)) as caller:
        server.process.terminate()
        with pytest.raises(ConnectionError):
            until_status(server.port, None)
        caller.send(CROP)
        reply = json.load(caller.getresponse())
        server.process.wait()
    assert reply["label"] == "longitudinal"
    assert reply["id"] in found_in_log(home).ids


def test_two_workers_follow_every_switch_and_share_the_log_and_counts(home, store, add_version):
    add_version("vortex")
    store.use("solitons:1")
    labels, replies, done = {1: "longitudinal", 2: "vortex"}, [], Event()

    def predict(port):
        # A new connection each time, so that both workers get some.
        with closing(Caller(port)) as caller:
            replies.append(reply := caller.predict())
            return reply

    def load(port):
        while not done.is_set():
            predict(port)

    with serving("--workers", "2") as server, ThreadPoolExecutor(3) as pool:
        callers = [pool.submit(load, server.port) for _ in range(3)]
        try:
            for version in [2, 1] * 20:
                store.use(f"solitons:{version}")
                assert [predict(server.port)["version"] for _ in range(3)] == [version] * 3
        finally:
            done.set()
        for caller in callers:
            caller.result()
        with closing(Caller(server.port)) as caller:
            caller.request("GET", "/metrics")
            families = text_string_to_metric_families(caller.getresponse().read().decode())
    assert all(reply["label"] == labels[reply["version"]] for reply in replies)
    assert sorted(found_in_log(home).ids) == sorted(reply["id"] for reply in replies)
    (counts,) = (family.samples for family in families if family.name == "gaborscope_shots")
    assert {int(count.labels["version"]): count.value for count in counts} == Counter(
        reply["version"] for reply in replies
    )


def test_a_shot_that_waits_for_the_log_holds_up_no_other_request(small_home, small_server):
    waiting, other = begin_upload(small_server.port), Caller(small_server.port)
    with closing(apsw.Connection(str(log_path(small_home)))) as database, closing(waiting):
        database.set_busy_timeout(10_000)
        before = database.execute("BEGIN IMMEDIATE; SELECT count(*) FROM shots").get
        waiting.send(CROP)
        for _ in range(20):
            assert other.predict("log=false")["status"] == "ok"
        database.execute("ROLLBACK")
        assert json.load(waiting.getresponse())["id"]
        assert database.execute("SELECT count(*) FROM shots").get == before + 1


@pytest.mark.parametrize("size", [7, 70_000])
def test_a_body_in_pieces_of_any_size_is_the_same_shot(small_server, size):
    pieces = [CROP[start : start + size] for start in range(0, len(CROP), size)]
    with closing(Caller(small_server.port)) as caller:
        assert caller.call("POST", "/predict?log=false", iter(pieces)) == caller.predict(
            "log=false"
        )
