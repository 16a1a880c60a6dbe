"""One HTML file with each group's typical images and the features that set it apart."""

from collections import Counter
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gaborscope.arrays import Floats
from gaborscope.plots.canvas import data_uri
from gaborscope.plots.documents import render
from gaborscope.plots.pixels import thumbnail
from gaborscope_training.clustering.clusters import Clusters, group_name
from gaborscope_training.clustering.traits import Trait, TraitFinder
from gaborscope_training.table import counted

TYPICAL_IMAGES = 6
UNUSUAL_IMAGES = 2
TRAITS = 5


class Example(NamedTuple):
    """One of a group's images, with its thumbnail as a data URI."""

    name: str
    uri: str
    is_typical: bool


class Section(NamedTuple):
    """`labels` counts the labels that the group's images came with, if any."""

    name: str
    size: int
    labels: str
    examples: list[Example]
    traits: list[Trait]


def render_report(clusters: Clusters) -> str:
    finder = TraitFinder(clusters.values, clusters.recipe.features)
    examples = _examples(clusters)
    sections = [
        Section(
            group_name(group),
            size,
            _given_labels(clusters, group),
            examples[group],
            finder.traits(clusters.grouping.groups == group, TRAITS),
        )
        for group, size in enumerate(clusters.sizes)
    ]
    template = Path(__file__).with_name("report.html")
    return render(template, clusters=clusters, sections=sections, middle_half=_middle_half)


def _examples(clusters: Clusters) -> list[list[Example]]:
    """Return, for each group, its most typical images and then its least typical."""
    shown = []
    for group in range(clusters.grouping.count):
        positions = clusters.positions[clusters.grouping.most_typical_first(group)]
        shown.append([*positions[:TYPICAL_IMAGES], *positions[TYPICAL_IMAGES:][-UNUSUAL_IMAGES:]])
    # An .npz is quick to read only from front to back.
    uris = {position: _uri(clusters, position) for position in sorted(np.concatenate(shown))}
    return [
        [
            Example(clusters.data.samples[position].name, uris[position], rank < TYPICAL_IMAGES)
            for rank, position in enumerate(positions)
        ]
        for positions in shown
    ]


def _uri(clusters: Clusters, position: int) -> str:
    image = clusters.recipe.read(clusters.data.samples[position].shot()).image
    assert image is not None  # only images that were measured have a group
    return data_uri(thumbnail(image, clusters.recipe))


def _given_labels(clusters: Clusters, group: int) -> str:
    members = compress(clusters.data.samples, clusters.assignments == group)
    return counted(dict(Counter(sample.label for sample in members if sample.label).most_common()))


def _middle_half(values: Floats) -> str:
    low, high = np.quantile(values, [0.25, 0.75])
    return f"{low:.3g} to {high:.3g}"
