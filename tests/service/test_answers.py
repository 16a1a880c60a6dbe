import json

import numpy as np
import pytest
from scipy.special import expit

from gaborscope import load_model
from gaborscope.samples import SAMPLES
from gaborscope_training.simulation.scene import Scene


def types_of(value):
    if isinstance(value, dict):
        return {key: types_of(item) for key, item in value.items()}
    return type(value)


def test_http_and_python_give_the_same_answers(client, npy, crop):
    for route in "predict", "tabularize", "explain":
        reply = client.post(f"/{route}?shot=run7", content=npy(crop)).json()
        ours = getattr(load_model(), route)(crop).model_dump(mode="json")
        assert reply == ours | {"id": reply["id"], "shot": "run7"}


def test_the_contributions_add_up_to_the_logits_and_those_give_the_probabilities(client, npy, crop):
    reply = client.post("/explain", content=npy(crop)).json()
    sigmoids = {name: expit(one["logit"]) for name, one in reply["explanations"].items()}
    assert (reply["unit"], reply["label"]) == ("log-odds", "partial")
    for name, one in reply["explanations"].items():
        total = one["intercept"] + sum(term["contribution"] for term in one["contributions"])
        assert total == pytest.approx(one["logit"], abs=1e-9)
        assert reply["probabilities"][name] == pytest.approx(
            sigmoids[name] / sum(sigmoids.values())
        )


@pytest.mark.parametrize("route", ["/predict", "/tabularize", "/explain"])
def test_a_reply_keeps_its_keys_and_types_and_is_strict_json(client, npy, crop, frames, route):
    good = types_of(client.post(route, content=npy(crop)).json())
    several = Scene.draw(["longitudinal"] * 2, 1).crop()
    for image in several, 0 * crop, crop * np.nan, frames[[0, 2, 2]], frames[:2], crop[:16, :16]:
        reply = client.post(route, content=npy(image))
        assert reply.status_code == 200
        assert types_of(json.loads(reply.text, parse_constant=pytest.fail)) == good


def test_one_of_several_excitations_can_be_chosen(client, npy):
    body = npy(Scene.draw(["longitudinal"] * 2, 1).crop())
    places = [found["x"] for found in client.post("/predict", content=body).json()["excitations"]]
    regions = [client.post(f"/tabularize?excitation={i}", content=body).json() for i in range(3)]
    assert [reply["region"]["x"] for reply in regions[:2]] == pytest.approx(places, abs=1.5)
    assert "counts from 0" in regions[2]["message"]


def test_a_batch_is_answered_in_order_and_a_bad_shot_fails_alone(client, npy, crop, frames):
    bodies = [
        npy(crop),
        b"\x89PNG",
        npy(frames),
        npy(0 * crop),
        (SAMPLES / "vortex.npy").read_bytes(),
    ]
    replies = client.post("/predict/batch", files=[("image", body) for body in bodies]).json()
    assert [reply["label"] or reply["status"] for reply in replies] == [
        "partial",
        "unreadable",
        "longitudinal",
        "no_atoms",
        "vortex",
    ]


def test_the_first_axis_of_a_batch_is_always_the_shots(client, npy, crop, frames):
    for stack, labels in [
        ([crop, 0 * crop, crop], ["partial", "", "partial"]),
        ([frames, frames[[1, 0, 2]]], ["longitudinal", ""]),
        (crop, ["partial"]),
    ]:
        replies = client.post("/predict/batch", content=npy(stack)).json()
        assert [reply["label"] for reply in replies] == labels


def test_named_frames_are_one_shot_in_a_batch(client, npy, frames):
    named = dict(zip(("atoms", "light", "dark"), frames, strict=True))
    for upload, count in [
        ({"files": {name: npy(frame) for name, frame in named.items()}}, 1),
        ({"json": {name: frame.tolist() for name, frame in named.items()}}, 1),
        ({"files": {name: npy([frame] * 3) for name, frame in named.items()}}, 3),
    ]:
        replies = client.post("/predict/batch", **upload).json()
        assert [reply["label"] for reply in replies] == ["longitudinal"] * count


def test_the_docs_page_needs_no_other_host(client):
    page = client.get("/docs").text
    assert "://" not in page
    assert client.get("/static-offline-docs/swagger-ui-bundle.js").status_code == 200
    assert "/predict/batch" in client.get("/openapi.json").json()["paths"]
