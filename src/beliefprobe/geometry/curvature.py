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
    """Returns the mean ratio of path to straight distance, and the share of pairs joined.

    Paths run along a graph of nearest neighbours, as in Isomap (Tenenbaum et al., 2000).
    """
    squared, rows = squared_distances(gram), len(gram)
    neighbours, lengths = nearest(squared, NEIGHBOURS)
    starts = np.arange(rows).repeat(NEIGHBOURS)
    graph = csr_array((lengths.ravel(), (starts, neighbours.ravel())), shape=(rows, rows))
    paths = shortest_path(graph, "D", directed=False)
    joined = np.isfinite(paths) & (squared > 0)
    ratios = paths[joined] / np.sqrt(squared[joined])
    return float(ratios.mean()), joined.sum() / (rows**2 - rows)


def flat_ratio(gram: Square, rng: np.random.Generator) -> float:
    """Computes the ratio's null, on Gaussian data of the same covariance.

    Paths zigzag among few points in many dimensions, so flat data exceeds 1 too.
    """
    twins = (gaussian_twin(gram, random_rotation(len(gram), rng)) for _ in range(TWINS))
    return float(np.mean([geodesic_ratio(twin)[0] for twin in twins]))
