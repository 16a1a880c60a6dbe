"""A simulated lab that differs from the training data corrects the model, and changes its mind."""

import io

import numpy as np
from typer.testing import CliRunner

from gaborscope_cli.main import app
from gaborscope_training.simulation.lab import Lab
from gaborscope_training.simulation.labelled import simulate
from gaborscope_training.simulation.scene import Scene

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


# Its clouds vary little, and a wire's shadow crosses them all at one place.
SHADOWED = Lab(radius_x=(62, 66), aspect=(0.84, 0.88), noise=(0.04, 0.045), masked_share=0)
WIRE = 110


def shadowed_shots(kinds, count, seed):
    """Return each shot's file and its solitons' columns. One under the wire cannot be told."""
    files, columns = [], []
    scenes = (Scene.draw(kinds, (seed, index), SHADOWED) for index in range(3 * count))
    for scene in scenes:
        own = [scene.x + dip.position for dip in scene.dips]
        if len(files) < count and all(abs(column - WIRE) > 15 for column in own):
            shadow = scene.random.uniform(0.35, 0.45) * np.exp(
                -(((np.arange(164) - WIRE) / 3.5) ** 2)
            )
            np.save(file := io.BytesIO(), scene.crop() * (1 - shadow))
            files.append(file.getvalue())
            columns.append(own)
    return files, columns


def phantoms_and_found(replies, columns):
    pairs = zip(replies, columns, strict=True)
    is_real = [
        any(abs(one["x"] - column) < 5 for column in own)
        for reply, own in pairs
        for one in reply["excitations"]
    ]
    return is_real.count(False), is_real.count(True)


def test_a_hundred_labels_rid_a_lab_of_its_phantoms_and_its_solitons_are_still_found(client):
    empty, solitons = shadowed_shots([], 50, seed=1), shadowed_shots(["longitudinal"], 50, seed=2)
    fresh, columns = empty[0] + solitons[0], empty[1] + solitons[1]
    phantoms, found = phantoms_and_found(answers(client, fresh, log=False), columns)
    assert phantoms > 80 and found > 45

    # The lab only strikes out phantoms, and never confirms a soliton.
    files = shadowed_shots([], 70, seed=3)[0] + shadowed_shots(["longitudinal"], 30, seed=4)[0]
    for reply in answers(client, files):
        at_wire = [n for n, one in enumerate(reply["excitations"]) if abs(one["x"] - WIRE) < 5]
        for number in at_wire:
            label = {"label": "no_excitation", "excitation": number}
            client.put(f"/shots/{reply['id']}/label", json=label).raise_for_status()
    printed = command("train", "--corrections", "--name", "solitons", "--jobs", "1")
    assert "(better)" in printed
    command("models", "use", "solitons:2")

    left, still_found = phantoms_and_found(answers(client, fresh, log=False), columns)
    print(f"From {phantoms} phantoms to {left}, and from {found} solitons to {still_found}")
    assert left <= phantoms / 5
    assert still_found >= found - 3
