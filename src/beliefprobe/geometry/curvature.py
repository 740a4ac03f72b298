"""How much longer the way between points is along a graph of neighbours than straight across."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

from beliefprobe.geometry.gram import (
    Square,
    gaussian_twin,
    nearest,
    random_rotation,
    squared_distances,
)

NEIGHBOURS = 10
MIN_POINTS = 2 * NEIGHBOURS
TWINS = 4


def geodesic_ratio(gram: Square) -> tuple[float, float]:
    """The mean ratio over pairs of distinct points, and the share of pairs that a path joins."""
    squared, rows = squared_distances(gram), len(gram)
    found, lengths = nearest(squared, NEIGHBOURS)
    starts = np.arange(rows).repeat(NEIGHBOURS)
    graph = csr_array((lengths.ravel(), (starts, found.ravel())), shape=(rows, rows))
    paths = shortest_path(graph, "D", directed=False)
    joined = np.isfinite(paths) & (squared > 0)
    return float((paths[joined] / np.sqrt(squared[joined])).mean()), joined.sum() / (rows**2 - rows)


def flat_ratio(gram: Square, rng: np.random.Generator) -> float:
    """The null. Paths zigzag among few points in many dimensions, so flat data exceeds 1 too."""
    twins = (gaussian_twin(gram, random_rotation(len(gram), rng)) for _ in range(TWINS))
    return float(np.mean([geodesic_ratio(twin)[0] for twin in twins]))
