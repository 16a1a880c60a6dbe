"""From fingerprints and signatures to which samples are one shot."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from gaborscope.arrays import Array, Indices
from gaborscope_training.identity import grain, sketch
from gaborscope_training.identity.views import CORES

# Nobody keeps one shot in more forms than this. More suspects share a light frame or a pattern.
_MOST_SUSPECTS = 4


@dataclass(frozen=True)
class Identities:
    """Each sample's fingerprint, and its signature in each view.

    A fingerprint of 0 is none. The first `settled` samples are not compared with each other.
    """

    fingerprints: Array
    signatures: Mapping[str, Array]
    settled: int = 0

    @cached_property
    def shots(self) -> Indices:
        """A number for each sample. Those that surely are one shot share it."""
        return components(len(self.fingerprints), self._links[self._links[:, 2] == 1, :2])

    @cached_property
    def suspects(self) -> Indices:
        """Like `shots`, but samples that only may be one shot share a number too."""
        count = len(self.fingerprints)
        joined = components(count, self._links[:, :2])
        _, firsts = np.unique(self.shots, return_index=True)
        is_crowd = np.bincount(joined[firsts])[joined] > _MOST_SUSPECTS
        return np.where(is_crowd, count + self.shots, joined)

    def of(self, samples: Array) -> Self:
        signatures = {view: rows[samples] for view, rows in self.signatures.items()}
        return type(self)(self.fingerprints[samples], signatures)

    @cached_property
    def _links(self) -> Indices:
        """Rows of two samples, and 1 if they are surely one shot."""
        links = [
            (*pair, True) for pair in equal_pairs(self.fingerprints) if self.fingerprints[pair[0]]
        ]
        for view, signatures in self.signatures.items():
            # Sharp cores outweigh the noise in a grain, so all pictures of one state share it.
            links += _links_in_view(signatures, self.settled, trusts_grain=view != CORES)
        return np.array(links, np.intp).reshape(-1, 3)


def components(count: int, pairs: Array | Sequence[tuple[int, int]]) -> Indices:
    """Number the sets that the pairs join, in the order of their first members."""
    first, second = np.array(pairs, np.intp).reshape(-1, 2).T
    graph = coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
    numbers: Indices = connected_components(graph, directed=False)[1]
    return numbers


def equal_pairs(keys: Array) -> list[tuple[int, int]]:
    """Pair each index whose key came before with the first that had it."""
    _, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return [
        (index, first) for index, first in enumerate(firsts[inverse].tolist()) if index != first
    ]


def _links_in_view(
    signatures: Array, settled: int, trusts_grain: bool
) -> Iterator[tuple[int, int, bool]]:
    present = np.flatnonzero(signatures.any(axis=1))
    if not len(present):
        return
    keys = np.ascontiguousarray(signatures[present]).view(f"V{signatures.shape[1]}").ravel()
    yield from ((present[one], present[other], True) for one, other in equal_pairs(keys))
    # Sorted by their bytes, the samples find the same matches whatever the order of the files.
    distinct = present[np.unique(keys, return_index=True)[1]]
    distinct = distinct[np.argsort(distinct >= settled, kind="stable")]
    sketches, grains = np.split(signatures[distinct], [sketch.WIDTH], axis=1)
    for one, other in sketch.matching_sketches(sketches):
        yield distinct[one], distinct[other], True
    if (has_grain := grains.any(axis=1)).any():
        grainy = distinct[has_grain]
        for one, other, is_sure in grain.matching_grains(grains[has_grain], sum(grainy < settled)):
            yield grainy[one], grainy[other], is_sure and trusts_grain
