"""A simulated lab that differs from the training data corrects the model, and changes its mind."""

import io

import numpy as np
from typer.testing import CliRunner

from gaborscope_cli.main import app
from gaborscope_training.simulation.lab import Lab
from gaborscope_training.simulation.labelled import simulate

# Its clouds are small beside their solitons, and it counts canted solitons as vortices.
LAB = Lab(radius_x=(34.0, 38.0), noise=(0.01, 0.03))
ITS_NAMES = {"longitudinal": "longitudinal", "partial": "partial", "canted": "vortex"}


def run_experiment(shots_a_class, seed):
    """Return each shot's file, and the label that the lab would give it."""
    files, labels = [], []
    for image, label, _ in simulate(dict.fromkeys(ITS_NAMES, shots_a_class), seed, LAB):
        np.save(file := io.BytesIO(), image)
        files.append(file.getvalue())
        labels.append(ITS_NAMES[label])
    return files, labels


def command(*arguments):
    result = CliRunner().invoke(app, arguments)
    assert result.exit_code == 0, result.output
    return result.output


def answers(client, files, **query):
    return [client.post("/predict", params=query, content=file).json() for file in files]


def accuracy(replies, labels):
    return np.mean([reply["label"] == label for reply, label in zip(replies, labels, strict=True)])


def test_corrections_raise_the_accuracy_and_a_roll_back_restores_the_answers(client):
    files, labels = run_experiment(75, seed=1)
    fresh_files, fresh_labels = run_experiment(30, seed=2)
    before = answers(client, fresh_files, log=False)

    logged = zip(answers(client, files), labels, strict=True)
    assert client.get("/drift").json()["drifted"]
    for reply, label in [pair for pair in logged if pair[0]["status"] == "ok"][:200]:
        client.put(f"/shots/{reply['id']}/label", json={"label": label}).raise_for_status()
    assert len(client.get("/shots?corrected=true&limit=1000").json()["shots"]) == 200

    bundled = client.get("/drift").json()["version"]
    assert "solitons:2" in command("train", "--corrections", "--name", "solitons", "--jobs", "1")
    assert answers(client, fresh_files[:3], log=False) == before[:3]

    command("models", "use", "solitons:2")
    after = answers(client, fresh_files)
    print(f"From {accuracy(before, fresh_labels):.0%} to {accuracy(after, fresh_labels):.0%}")
    assert accuracy(after, fresh_labels) > accuracy(before, fresh_labels) + 0.1
    drift = client.get("/drift").json()
    assert (drift["version"], drift["drifted"]) == (2, False)

    command("models", "use", f"solitons:{bundled}")
    assert answers(client, fresh_files, log=False) == before
