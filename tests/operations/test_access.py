import pytest
from harness.log_client import CROP

from gaborscope.errors import InvalidInputError
from gaborscope_cli.serve import serve

TOKEN = "correct-horse"


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:9000", "127.0.0.1:8000", "[::1]:8000"])
def test_this_machines_own_names_are_served(client, host):
    own_page = {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
    assert client.get("/shots", headers=own_page).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example:8000", "Origin": "http://other.example:8000"},
        {"Host": "127.0.0.1.other.example"},
        {"Host": ""},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:8888"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_another_web_page_can_neither_read_nor_write(client, headers):
    for response in (
        client.get("/shots", headers=headers),
        client.post("/predict", content=CROP, headers=headers),
    ):
        assert (response.status_code, response.json()["status"]) == (403, "forbidden")
    assert client.get("/shots").json()["shots"] == []


def test_a_link_on_another_site_may_open_the_docs(client):
    assert client.get("/docs", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 200


def test_every_described_route_but_health_asks_for_the_token(started):
    with started(token=TOKEN) as client:
        description = client.get("/openapi.json").json()
        open_routes = [
            path
            for path, methods in description["paths"].items()
            for method in methods
            if client.request(method, path).status_code != 401
        ]
        assert open_routes == ["/health"]
        assert description["components"]["securitySchemes"]["token"]["scheme"] == "bearer"
        for path in "/", "/page/any.js", "/docs", "/static-offline-docs/swagger-ui.css":
            assert client.get(path).status_code != 401


def test_only_the_token_in_its_header_lets_a_caller_in(started):
    with started(token=TOKEN) as client:
        for wrong in b"Bearer", b"Bearer correct", b"Basic correct-horse", b"Bearer \xff":
            response = client.get(f"/shots?token={TOKEN}", headers={b"Authorization": wrong})
            assert response.headers["WWW-Authenticate"] == "Bearer"
            assert TOKEN not in response.text
        from_the_lab = {"Authorization": f"Bearer {TOKEN}", "Host": "lab-pc.example:8000"}
        assert client.post("/predict", content=CROP, headers=from_the_lab).status_code == 200


@pytest.mark.parametrize(
    ("host", "variables", "starts"),
    [
        ("127.0.0.1", {}, True),
        ("::1", {}, True),
        ("0.0.0.0", {}, False),
        ("", {}, False),
        ("lab-pc.example", {"TOKEN": ""}, False),
        ("0.0.0.0", {"TOKEN": TOKEN}, True),
        ("0.0.0.0", {"PUBLISHED_ON": "127.0.0.1"}, True),
        ("0.0.0.0", {"PUBLISHED_ON": "0.0.0.0"}, False),
        ("0.0.0.0", {"PUBLISHED_ON": "0.0.0.0", "TOKEN": TOKEN}, True),
    ],
)
def test_serve_opens_to_the_network_only_with_a_token(monkeypatch, host, variables, starts):
    listened_on = []
    monkeypatch.setattr("uvicorn.run", lambda app, host, **options: listened_on.append(host))
    for name, value in variables.items():
        monkeypatch.setenv(f"GABORSCOPE_{name}", value)
    if starts:
        serve(host)
    else:
        with pytest.raises(InvalidInputError, match="GABORSCOPE_TOKEN"):
            serve(host)
    assert listened_on == [host] * starts
