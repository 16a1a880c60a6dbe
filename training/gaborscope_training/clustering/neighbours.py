"""Grouping a wide table: cut the graph of nearest neighbours where few links cross."""

import numpy as np
from scipy.linalg import eigh
from scipy.stats import rankdata
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph
from sklearn.preprocessing import normalize, scale

from gaborscope.arrays import Array, Floats, Indices

COMPONENTS = 30
# The eigenvectors cost the cube of this. Further rows join the group of their neighbours.
MOST_IN_GRAPH = 3000
# Plain modularity, at 1, cuts every large group into slices, however smooth it is.
RESOLUTION = 0.4
# Each point is linked to this many neighbours, times the square root of the number of points.
NEIGHBOURS_PER_ROOT, FEWEST_NEIGHBOURS = 0.6, 4


def principal_points(values: Floats) -> Floats:
    """Return the leading components of the ranks, which no unit or outlier can dominate."""
    ranks = scale(rankdata(values, axis=0))
    points: Floats = PCA(min(COMPONENTS, *ranks.shape), random_state=0).fit_transform(ranks)
    return points


def neighbour_groups(points: Floats, counts: range) -> Indices:
    """Return each point's group, by spectral clustering into the best of `counts` groups."""
    sample = np.sort(np.random.default_rng(0).permutation(len(points))[:MOST_IN_GRAPH])
    links = _links(points[sample])
    weight = links.sum(axis=1) ** -0.5
    leading = (len(sample) - max(counts), len(sample) - 1)
    _, vectors = eigh(links * np.outer(weight, weight), subset_by_index=leading)
    partitions = (
        KMeans(count, n_init=4, random_state=0).fit_predict(normalize(vectors[:, -count:]))
        for count in counts
    )
    best = max(partitions, key=lambda groups: _modularity(links, groups))
    groups: Indices = KNeighborsClassifier(1).fit(points[sample], best).predict(points)
    return groups


def _links(points: Floats) -> Array:
    neighbours = max(int(NEIGHBOURS_PER_ROOT * len(points) ** 0.5), FEWEST_NEIGHBOURS)
    nearest = kneighbors_graph(points, min(neighbours, len(points) - 1))
    links: Array = (nearest + nearest.T).toarray()
    return links


def _modularity(links: Array, groups: Indices) -> float:
    """Return the share of the links that stay within a group, less a part of what chance gives."""
    members = np.eye(groups.max() + 1)[groups]
    between = members.T @ links @ members / links.sum()
    return float(between.trace() - RESOLUTION * np.square(between.sum(axis=0)).sum())
