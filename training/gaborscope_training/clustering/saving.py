"""The folder that `cluster` writes: the report, and a data set that `train` can read."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np

from gaborscope.spreadsheet import write_csv
from gaborscope_training.clustering.clusters import UNGROUPED, Clusters, group_name
from gaborscope_training.clustering.report import render_report
from gaborscope_training.progress import tracked

REPORT, LABELS, IMAGES = "report.html", "groups.csv", "images"


def unused_folder(parent: Path, name: str) -> Path:
    return next(path for n in count(1) if not (path := parent / f"{name}-{n}").exists())


def save_clusters(clusters: Clusters, folder: Path) -> None:
    """The images are copied, because a label file may name only files inside its own folder."""
    (folder / IMAGES).mkdir(parents=True, exist_ok=True)
    write_csv(folder / LABELS, list(_copied_rows(clusters, folder)))
    (folder / REPORT).write_text(render_report(clusters), "utf-8")


def _copied_rows(clusters: Clusters, folder: Path) -> Iterator[list[object]]:
    yield ["file", "label", "source", "group", "angle", "simulated"]
    grouped = np.flatnonzero(clusters.assignments != UNGROUPED).tolist()
    for position in tracked(grouped, "Copying the images", len(grouped)):
        sample, file = clusters.data.samples[position], f"{IMAGES}/{position:06}.npz"
        np.savez_compressed(folder / file, image=sample.load())
        label = group_name(clusters.assignments[position])
        yield [file, label, sample.name, sample.group, sample.angle, clusters.data.simulated]
