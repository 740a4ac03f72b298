"""The borderline and layer at which low and high texts are least alike, beside shuffled scores.

From "LLM Assertiveness can be Mechanistically Decomposed into Emotional and Logical Components".
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from jaxtyping import Float

from beliefprobe.experiments.finetune.splits import Rows
from beliefprobe.geometry.gram import Points

MIN_TEXTS_PER_SIDE = 10
TEXTS_PER_STRATUM = 10
MAX_SCORE_BINS = 50


@dataclass(frozen=True)
class Search:
    """The result of trying every borderline at every layer."""

    grid: pd.DataFrame
    """The mean correlations at each layer and each count of high texts."""
    null: Float[np.ndarray, " shuffle"]
    """The least `across` that the whole search finds in each shuffle."""

    def best(self, high: int | None = None) -> pd.Series:
        """Returns the grid's least `across`, or its least at the borderline nearest to `high`."""
        grid = self.grid
        if high:
            nearest = grid.high[(grid.high - high).abs().idxmin()]
            grid = grid[grid.high == nearest]
        return grid.iloc[int(grid.across.argmin())]

    @property
    def p_value(self) -> float:
        """The chance that a shuffle's least `across` is as low as the real one."""
        return monte_carlo_p_value(-self.grid.across.min(), -self.null)


def monte_carlo_p_value(observed: float, null: Iterable[float]) -> float:
    """Estimates the chance of a value at least as large, from draws from the null."""
    draws = np.fromiter(null, float)
    return float((1 + (draws >= observed).sum()) / (1 + len(draws)))


def highest_first(scores: np.ndarray) -> Rows:
    """Returns the rows in order of falling score."""
    return np.argsort(-scores, kind="stable")


def borderlines(scores: np.ndarray) -> Rows:
    """Returns the counts of high texts that split no tie and leave enough on both sides."""
    counts = 1 + np.flatnonzero(np.diff(scores[highest_first(scores)]))
    return counts[(counts >= MIN_TEXTS_PER_SIDE) & (counts <= len(scores) - MIN_TEXTS_PER_SIDE)]


def strata_of(sources: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Numbers the runs of texts of one source and of similar length.

    Length matters because a short text's mean state is unlike all others.
    """
    rank_in_source = pd.Series(lengths).groupby(sources).rank(method="first") - 1
    runs = rank_in_source // TEXTS_PER_STRATUM
    return runs.groupby([sources, runs]).ngroup().to_numpy()


def profiles(states: Points, centred: bool) -> Points:
    """Returns rows whose inner products are the Pearson correlations between texts."""
    states = states - states.mean(0) if centred else states
    states = states - states.mean(1, keepdims=True)
    return states / np.linalg.norm(states, axis=1, keepdims=True).clip(1e-12)


def search_borderlines(
    layers: Iterable[tuple[int, Points]],
    scores: np.ndarray,
    strata: np.ndarray,
    shuffles: int,
    rng: np.random.Generator,
) -> Search:
    """Tries every borderline on each layer's profiles, also with scores shuffled within strata."""
    order, high = highest_first(scores), borderlines(scores)
    low = len(scores) - high
    shuffled_orders = np.tile(order, (shuffles, 1))
    for stratum in np.unique(strata):
        places = strata[order] == stratum
        shuffled_orders[:, places] = rng.permuted(shuffled_orders[:, places], axis=1)
    grids, least = [], np.full(shuffles, np.inf)
    for layer, points in layers:
        gram = points @ points.T
        np.fill_diagonal(gram, 0)
        totals = gram.sum(1, dtype=float)
        within_high, across = _correlation_sums(gram, totals, order, high)
        within_low = totals.sum() - within_high - 2 * across
        null_sums = [_correlation_sums(gram, totals, rows, high)[1] for rows in shuffled_orders]
        null = np.array(null_sums) / (high * low)
        least = np.minimum(least, null.min(1))
        grid = {
            "layer": layer,
            "high": high,
            "across": across / (high * low),
            "within_high": within_high / (high * (high - 1)),
            "within_low": within_low / (low * (low - 1)),
            "shuffled_low": np.quantile(null, 0.025, axis=0),
            "shuffled_high": np.quantile(null, 0.975, axis=0),
        }
        grids.append(pd.DataFrame(grid))
    return Search(pd.concat(grids, ignore_index=True), least)


def similarity_matrix(points: Points, scores: np.ndarray) -> pd.DataFrame:
    """Averages the correlations between bins of rising score, without a text's with itself."""
    lowest_first = highest_first(scores)[::-1]
    bins = np.array_split(lowest_first, min(MAX_SCORE_BINS, len(scores) // 2))
    sums = np.array([points[rows].sum(0) for rows in bins])
    sizes = np.array([len(rows) for rows in bins])
    means = (sums @ sums.T - np.diag(sizes)) / (np.outer(sizes, sizes) - np.diag(sizes))
    first_ranks = sizes.cumsum() - sizes
    ranks, other_ranks = np.meshgrid(first_ranks, first_ranks, indexing="ij")
    return pd.DataFrame(
        {"rank": ranks.ravel(), "other_rank": other_ranks.ravel(), "correlation": means.ravel()}
    )


def _correlation_sums(
    gram: np.ndarray, totals: np.ndarray, order: Rows, high: Rows
) -> tuple[np.ndarray, np.ndarray]:
    """Sums the correlations among the first `high` texts, and between them and the others."""
    place = np.argsort(order).astype(np.int32)
    with_earlier = np.einsum("ij,ij->i", gram, place < place[:, None])
    within = 2 * with_earlier[order].cumsum(dtype=float)[high - 1]
    return within, totals[order].cumsum()[high - 1] - within
