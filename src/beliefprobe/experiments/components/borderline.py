"""The borderline and layer at which low and high texts are least alike, beside shuffled scores."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from jaxtyping import Float

from beliefprobe.experiments.finetune.splits import Rows
from beliefprobe.geometry.gram import Points

SMALLEST_SIDE = 10
STRATUM = 10
MATRIX_BINS = 50


@dataclass(frozen=True)
class Search:
    grid: pd.DataFrame
    """The mean correlations at each layer and each count of high texts."""
    null: Float[np.ndarray, " shuffle"]
    """The least `across` that the whole search finds in each shuffle."""

    def best(self, high: int | None = None) -> pd.Series:
        """With `high`, the best layer at the nearest borderline that splits no tie."""
        grid = self.grid
        if high:
            grid = grid[grid.high == grid.high[(grid.high - high).abs().idxmin()]]
        return grid.iloc[int(grid.across.argmin())]

    @property
    def p_value(self) -> float:
        return p_value(-self.grid.across.min(), -self.null)


def p_value(observed: float, null: Iterable[float]) -> float:
    """Of a value at least as large among draws from the null."""
    draws = np.fromiter(null, float)
    return float((1 + (draws >= observed).sum()) / (1 + len(draws)))


def by_score(scores: np.ndarray) -> Rows:
    """The highest first."""
    return np.argsort(-scores, kind="stable")


def borderlines(scores: np.ndarray) -> Rows:
    """The counts of high texts that split no tie and leave enough on both sides."""
    counts = 1 + np.flatnonzero(np.diff(scores[by_score(scores)]))
    return counts[(counts >= SMALLEST_SIDE) & (counts <= len(scores) - SMALLEST_SIDE)]


def strata_of(sources: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Texts of one source and of similar length. A short text's mean is unlike all others."""
    runs = (pd.Series(lengths).groupby(sources).rank(method="first") - 1) // STRATUM
    return runs.groupby([sources, runs]).ngroup().to_numpy()


def profiles(states: Points, centred: bool) -> Points:
    """Rows whose inner products are Pearson correlations between texts."""
    states = states - states.mean(0) if centred else states
    states = states - states.mean(1, keepdims=True)
    return states / np.linalg.norm(states, axis=1, keepdims=True).clip(1e-12)


def search(
    layers: Iterable[tuple[int, Points]],
    scores: np.ndarray,
    strata: np.ndarray,
    shuffles: int,
    rng: np.random.Generator,
) -> Search:
    """`layers` gives each layer's profiles. Scores are shuffled within each stratum."""
    order, high = by_score(scores), borderlines(scores)
    low = len(scores) - high
    orders = np.tile(order, (shuffles, 1))
    for stratum in np.unique(strata):
        places = strata[order] == stratum
        orders[:, places] = rng.permuted(orders[:, places], axis=1)
    grids, least = [], np.full(shuffles, np.inf)
    for layer, points in layers:
        gram = points @ points.T
        np.fill_diagonal(gram, 0)
        totals = gram.sum(1, dtype=float)
        inside, across = _sums(gram, totals, order, high)
        null = np.array([_sums(gram, totals, each, high)[1] for each in orders]) / (high * low)
        least = np.minimum(least, null.min(1))
        grid = {
            "layer": layer,
            "high": high,
            "across": across / (high * low),
            "within_high": inside / (high * (high - 1)),
            "within_low": (totals.sum() - inside - 2 * across) / (low * (low - 1)),
            "shuffled_low": np.quantile(null, 0.025, axis=0),
            "shuffled_high": np.quantile(null, 0.975, axis=0),
        }
        grids.append(pd.DataFrame(grid))
    return Search(pd.concat(grids, ignore_index=True), least)


def similarity_matrix(points: Points, scores: np.ndarray) -> pd.DataFrame:
    """Mean correlations between runs of texts in order of rising score, without a text's own."""
    bins = np.array_split(by_score(scores)[::-1], min(MATRIX_BINS, len(scores) // 2))
    sums, sizes = np.array([points[rows].sum(0) for rows in bins]), np.array(list(map(len, bins)))
    means = (sums @ sums.T - np.diag(sizes)) / (np.outer(sizes, sizes) - np.diag(sizes))
    rows, others = np.meshgrid(*[sizes.cumsum() - sizes] * 2, indexing="ij")
    table = {"rank": rows, "other_rank": others, "correlation": means}
    return pd.DataFrame({name: values.ravel() for name, values in table.items()})


def _sums(
    gram: np.ndarray, totals: np.ndarray, order: Rows, high: Rows
) -> tuple[np.ndarray, np.ndarray]:
    """Of the correlations among the first `high` texts, and between them and the others."""
    place = np.argsort(order).astype(np.int32)
    with_earlier = np.einsum("ij,ij->i", gram, place < place[:, None])
    inside = 2 * with_earlier[order].cumsum(dtype=float)[high - 1]
    return inside, totals[order].cumsum()[high - 1] - inside
