"""The angle between cluster vectors, beside that between random splits of the same texts."""

from itertools import combinations

import numpy as np
import pandas as pd

from beliefprobe.experiments.components.clusters import Labels
from beliefprobe.geometry.gram import Points, Square
from beliefprobe.stats.intervals import Estimate, columns, jackknife


def cluster_angles(
    vectors: Points, labels: Labels, draws: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Measures the angle between each two clusters' mean vectors, in degrees.

    `vectors` are the high texts' states less the low texts' mean.
    """
    rows = []
    for first, second in combinations(range(1, labels.max() + 1), 2):
        in_pair = np.isin(labels, (first, second))
        members, in_first = vectors[in_pair].astype(float), labels[in_pair] == first
        gram = members @ members.T
        random = [_degrees(_cosine(gram, rng.permutation(in_first))) for _ in range(draws)]
        random_low, random_high = np.quantile(random, [0.025, 0.975])
        row = {
            "cluster": first,
            "other": second,
            "angle": _degrees(_cosine(gram, in_first)),
            "random_low": random_low,
            "random_high": random_high,
        }
        rows.append(row | columns("corrected", _corrected_angle(gram, in_first)))
    return pd.DataFrame(rows)


def _corrected_angle(gram: Square, in_first: np.ndarray) -> Estimate:
    all_but_one = ~np.eye(len(in_first), dtype=bool)
    replicates = [
        _cosine(gram[np.ix_(kept, kept)], in_first[kept], corrected=True) for kept in all_but_one
    ]
    cosine = jackknife(_cosine(gram, in_first, corrected=True), replicates)
    # The angle falls as the cosine rises.
    return Estimate(_degrees(cosine.value), _degrees(cosine.high), _degrees(cosine.low))


def _cosine(gram: Square, in_first: np.ndarray, corrected: bool = False) -> float:
    """Computes the cosine between the means of two sets of texts.

    Noise lengthens the mean of a few texts, and so makes any two look nearer to orthogonal. The
    corrected lengths leave out each text's product with itself.
    """
    squared_lengths = []
    for members in (in_first, ~in_first):
        block, size = gram[np.ix_(members, members)], members.sum()
        if corrected:
            squared_lengths.append((block.sum() - block.trace()) / (size * (size - 1)))
        else:
            squared_lengths.append(block.mean())
    if min(squared_lengths) <= 0:
        return np.nan
    return gram[np.ix_(in_first, ~in_first)].mean() / np.sqrt(np.prod(squared_lengths))


def _degrees(cosine: float) -> float:
    return float(np.degrees(np.arccos(np.clip(cosine, -1, 1))))
