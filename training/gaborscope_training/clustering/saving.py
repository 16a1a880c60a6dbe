"""The folder that `cluster` writes: the report, and a data set that `train` can read."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from gaborscope.arrays import Array, ColourImage
from gaborscope.images.frames import FRAME_NAMES, NamedFrames
from gaborscope.spreadsheet import write_csv
from gaborscope_training.clustering.clusters import UNGROUPED, Clusters, group_name
from gaborscope_training.clustering.report import render_report
from gaborscope_training.workers import tracked

REPORT, LABELS, IMAGES = "report.html", "groups.csv", "images"


def unused_folder(parent: Path, name: str) -> Path:
    return next(path for n in count(1) if not (path := parent / f"{name}-{n}").exists())


def save_clusters(clusters: Clusters, folder: Path) -> None:
    """The images are copied, because a label file may name only files inside its own folder."""
    (folder / IMAGES).mkdir(parents=True, exist_ok=True)
    write_csv(folder / LABELS, list(_copied_rows(clusters, folder)))
    (folder / REPORT).write_text(render_report(clusters), "utf-8")


def _copied_rows(clusters: Clusters, folder: Path) -> Iterator[list[object]]:
    yield ["file", "label", "source", "group", "angle", "simulated", "saturation_counts"]
    grouped = np.flatnonzero(clusters.assignments != UNGROUPED).tolist()
    for position in tracked(grouped, "Copying the images", len(grouped)):
        sample = clusters.data.samples[position]
        apparatus = sample.apparatus
        file = _copy(sample.load(), folder, f"{IMAGES}/{position:06}", apparatus.select)
        label = group_name(clusters.assignments[position])
        settings = apparatus.angle, clusters.data.simulated, apparatus.saturation_counts
        yield [file, label, sample.name, sample.group, *settings]


def _copy(image: Array, folder: Path, stem: str, select: str | None) -> str:
    """In an .npz, a colour picture would be read back as the frames atoms, light and dark."""
    if isinstance(image, ColourImage):
        tifffile.imwrite(folder / f"{stem}.tif", image, photometric="rgb", compression="zlib")
        return f"{stem}.tif"
    is_named = isinstance(image, NamedFrames)
    arrays: dict[str, Any] = (
        dict(zip(FRAME_NAMES, image, strict=False)) if is_named else {"image": image}
    )
    # In a group of that name, they are found both with the apparatus's `select` and without it.
    if select:
        arrays = {f"{select.strip(' /')}/{name}": array for name, array in arrays.items()}
    np.savez_compressed(folder / f"{stem}.npz", **arrays)
    return f"{stem}.npz"
