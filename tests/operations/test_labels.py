"""Labels beyond a model's classes: nothing at all, one of several, and a lab's own."""

import csv
import io
import time
from dataclasses import replace

import numpy as np
import pytest

from gaborscope_service.backup import back_up
from gaborscope_service.log.labelled import labelled_shots
from gaborscope_training.simulation.dips import draw_dip
from gaborscope_training.simulation.lab import Lab
from gaborscope_training.simulation.scene import Scene

NOTHING = "no_excitation"
QUIET = Lab(radius_x=(64, 64), noise=(0.02, 0.02), lumps=(0, 0.01), odd_share=0)


def post(client, *positions, **query):
    """Post a turned cloud with a deep soliton at each position."""
    random = np.random.default_rng(0)
    dips = (replace(draw_dip("longitudinal", at, QUIET, random), depth=0.6) for at in positions)
    frames = replace(Scene.draw([], 0, QUIET), dips=tuple(dips)).frames((240, 280), 43)
    np.save(file := io.BytesIO(), frames)
    reply = client.post("/predict", params={"angle": 43} | query, content=file.getvalue()).json()
    assert reply["count"] == len(positions)
    return reply


def label(client, shot, name, **fields):
    return client.put(f"/shots/{shot['id']}/label", json={"label": name} | fields)


def labels_after(*arguments, **fields):
    logged = label(*arguments, **fields).raise_for_status().json()
    return logged["correction"], logged["excitation_corrections"]


def outcome(client):
    trend = client.get("/trend?last=1").json()
    (period,) = trend["periods"]
    return trend["outcomes"][period["rates"].index(1)], period["located"]


def test_a_phantom_and_a_missed_shot_are_labelled(client):
    assert labels_after(client, post(client, 10), NOTHING) == (NOTHING, [NOTHING])
    assert outcome(client) == (NOTHING, 0)
    assert labels_after(client, post(client, 10), "vortex", excitation=0) == ("vortex", ["vortex"])
    assert labels_after(client, missed := post(client), "partial") == ("partial", [])
    assert "has 0" in label(client, missed, "partial", excitation=0).json()["message"]


def test_each_of_several_excitations_takes_its_own_label(client, home, tmp_path):
    shot = post(client, -25, 20)
    assert labels_after(client, shot, NOTHING, excitation=1) == ("", ["", NOTHING])
    assert outcome(client) == (shot["excitations"][0]["label"], 1)
    assert labels_after(client, shot, "vortex", excitation=0) == ("", ["vortex", NOTHING])
    assert outcome(client) == ("vortex", 1)
    rows = csv.DictReader(io.StringIO(client.get("/shots?corrected=true&format=csv").text))
    assert [row["excitation_correction"] for row in rows] == ["vortex", NOTHING]
    assert back_up(home, tmp_path / "copy").labels == 1
    (kept,) = labelled_shots(tmp_path / "copy", "solitons")
    assert kept.excitation_labels == ["vortex", NOTHING]
    for found in kept.excitations:
        column, _ = kept.view.pixel(found.x, found.y)
        assert column == pytest.approx(81.5 + found.position, abs=0.5)

    for excitation in (2, -1, 10**30, True, "one"):
        assert label(client, shot, "vortex", excitation=excitation).status_code == 422
    assert labels_after(client, shot, "partial") == ("partial", ["", ""])
    assert labels_after(client, shot, "", excitation=0) == ("partial", ["", ""])
    assert labels_after(client, shot, "canted", excitation=0) == ("", ["canted", ""])
    assert labels_after(client, shot, "", excitation=0) == ("", ["", ""])
    assert client.get("/shots?corrected=true").json()["shots"] == []


def test_the_cap_keeps_a_shot_with_a_label_on_one_excitation(started):
    with started(max_log_bytes=1_000_000) as client:
        labelled, plain = post(client, -25, 20), post(client, -25, 20)
        label(client, labelled, NOTHING, excitation=1).raise_for_status()
        for _ in range(200):
            if client.get(f"/shots/{plain['id']}").status_code == 404:
                break
            post(client)
            time.sleep(0.01)
        assert client.get(f"/shots/{plain['id']}").status_code == 404
        assert client.get(f"/shots/{labelled['id']}").json()["excitation_corrections"][1] == NOTHING


def test_a_class_of_the_labs_own_must_be_started_and_lasts_while_a_shot_has_it(client):
    first, second, other = post(client, -25, 20), post(client, 0), post(client, 0, model="paper")
    assert '"new": true' in label(client, first, "ring 1").json()["message"]
    labels_after(client, first, "ring 1", excitation=1, new=True)
    assert labels_after(client, second, "ring 1") == ("ring 1", ["ring 1"])
    assert label(client, other, "ring 1").status_code == 422
    for slip in "Ring_1", "rings 1", "vortx", "no excitation", "Several", " a", "a\nb", "a" * 65:
        assert label(client, second, slip, new=True).status_code == 422, slip
    for name in "ring 2", "vortex ring", "antivortex", "vortex+", "环":
        assert labels_after(client, second, name, new=True)[0] == name
    assert label(client, first, "ring 2").status_code == 422
