"""The angle between cluster vectors, beside that between random splits of the same texts."""

from itertools import combinations

import numpy as np
import pandas as pd

from beliefprobe.experiments.components.clusters import Labels
from beliefprobe.geometry.gram import Points, Square
from beliefprobe.stats.intervals import jackknife

COLUMNS = [
    *("cluster", "other", "angle", "random_low", "random_high"),
    *("corrected", "corrected_low", "corrected_high"),
]


def angles(vectors: Points, labels: Labels, draws: int, rng: np.random.Generator) -> pd.DataFrame:
    """In degrees. `vectors` are the high texts' states less the low texts' mean."""
    rows = []
    for first, second in combinations(range(1, labels.max() + 1), 2):
        members = np.isin(labels, (first, second))
        own, side = vectors[members].astype(float), labels[members] == first
        gram = own @ own.T
        random = [_degrees(_cosine(gram, rng.permutation(side))) for _ in range(draws)]
        kept = ~np.eye(len(side), dtype=bool)
        replicates = [_cosine(gram[np.ix_(k, k)], side[k], corrected=True) for k in kept]
        value, low, high = _degrees(jackknife(_cosine(gram, side, corrected=True), replicates))
        angle, bounds = _degrees(_cosine(gram, side)), np.quantile(random, [0.025, 0.975])
        rows.append((first, second, angle, *bounds, value, high, low))
    return pd.DataFrame(rows, columns=COLUMNS)


def _cosine(gram: Square, side: np.ndarray, corrected: bool = False) -> float:
    """Noise lengthens the mean of a few texts, and so makes any two look nearer to orthogonal.

    The corrected lengths leave out each text's product with itself.
    """
    squares = []
    for members in (side, ~side):
        block, n = gram[np.ix_(members, members)], members.sum()
        squares.append((block.sum() - block.trace()) / (n * (n - 1)) if corrected else block.mean())
    if min(squares) <= 0:
        return np.nan
    return gram[np.ix_(side, ~side)].mean() / np.sqrt(np.prod(squares))


def _degrees(cosines: object) -> np.ndarray:
    return np.degrees(np.arccos(np.clip(np.asarray(cosines, float), -1, 1)))
