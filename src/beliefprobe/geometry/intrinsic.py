"""Levina and Bickel's intrinsic dimension, from how fast neighbours grow more distant."""

import numpy as np

from beliefprobe.geometry.gram import Square, nearest, squared_distances
from beliefprobe.stats.intervals import Estimate, jackknife

NEIGHBOURS = 10
MIN_POINTS = 2 * NEIGHBOURS
BLOCKS = 10


def intrinsic_dimension(gram: Square, rng: np.random.Generator) -> Estimate:
    """Estimates the dimension of distinct points by Levina and Bickel's (2004) method.

    Points share neighbours, so the interval leaves out blocks of them.
    """
    # Three times as many as needed, so that enough remain when a block is left out.
    neighbours, distances = nearest(squared_distances(gram), min(3 * NEIGHBOURS, len(gram) - 1))
    blocks = rng.permutation(len(gram)) % BLOCKS
    replicates = []
    for block in range(BLOCKS):
        to_other_blocks = np.where(blocks[neighbours] == block, np.inf, distances)
        replicates.append(_estimate(np.sort(to_other_blocks[blocks != block])))
    return jackknife(_estimate(distances), replicates)


def _estimate(distances: np.ndarray) -> float:
    """The mean of each point's own estimate, in the unbiased form that divides by k - 2."""
    logs = np.log(np.maximum(distances[:, :NEIGHBOURS], np.finfo(distances.dtype).tiny))
    growths = (logs[:, -1:] - logs[:, :-1]).sum(1)
    return float(np.mean((NEIGHBOURS - 2) / growths)) if growths.all() else np.nan
