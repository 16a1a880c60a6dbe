import json
import socket
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from harness.live_server import serving


def test_a_misspelt_query_name_is_refused_with_the_nearest(client, npy, crop):
    reply = client.post("/predict?angel=43&modle=paper", content=npy(crop))
    assert (reply.status_code, reply.json()["status"]) == (422, "invalid")
    assert "`angel` is unknown: did you mean `angle`?" in reply.json()["message"]
    assert "`modle` is unknown: did you mean `model`?" in reply.json()["message"]
    assert "did you mean `limit`" in client.get("/shots?limt=3").json()["message"]
    assert client.get("/shots").json()["shots"] == []
    assert client.get("/?from=wiki").status_code == 200


def test_every_route_knows_the_query_names_that_it_describes_and_no_others(client):
    for path, operations in client.get("/openapi.json").json()["paths"].items():
        for method, operation in operations.items():
            parameters = operation.get("parameters", [])
            query = {one["name"]: "" for one in parameters if one["in"] == "query"}
            reply = client.request(method, path, params=query | {"id": "1"})
            assert reply.status_code == 422, path
            assert reply.json()["message"].startswith("The query name `id` is unknown")
            assert reply.json()["message"].count("is unknown") == 1


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with serving(
        GABORSCOPE_HOME=str(tmp_path_factory.mktemp("home")),
        GABORSCOPE_TOKEN="the-right-token-for-this-test",
        GABORSCOPE_MAX_BODY_BYTES="20000000",
        GABORSCOPE_UPLOAD_SECONDS="2",
    ) as server:
        yield server


@pytest.mark.parametrize(
    ("token", "query", "cause"),
    [("wrong", "", "token"), ("right", "angle=400", "angle"), ("right", "", "MAX_BODY_BYTES")],
)
def test_a_client_that_reads_only_after_sending_gets_the_refusal(guarded, token, query, cause):
    headers = {"Authorization": f"Bearer the-{token}-token-for-this-test"}
    request = Request(f"{guarded.url}/predict?{query}", bytes(25_000_000), headers)
    with pytest.raises(HTTPError) as refusal:
        build_opener(ProxyHandler({})).open(request)
    assert cause in json.load(refusal.value)["message"]


def test_a_refused_body_that_never_ends_is_answered_and_cut_off(guarded):
    with socket.create_connection(("127.0.0.1", guarded.port), timeout=30) as caller:
        caller.sendall(
            b"POST /predict HTTP/1.1\r\nConnection: close\r\nContent-Length: 1000\r\n\r\nsome"
        )
        assert b"unauthorized" in caller.makefile("rb").read()
