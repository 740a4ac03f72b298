"""How many directions hold the variance: its cumulative share, and the participation ratio."""

import numpy as np
from jaxtyping import Float

from beliefprobe.geometry.gram import Points, Square, squared_distances
from beliefprobe.stats.intervals import UNKNOWN, Estimate, jackknife

BOOTSTRAPS = 100
VARIANCE_SHARE = 0.9


def cumulative_variance(gram: Square) -> Float[np.ndarray, " component"]:
    """Computes the share of variance that the first 1, 2, ... principal components hold."""
    largest_first = np.linalg.eigvalsh(gram)[::-1]
    totals = largest_first.clip(0).cumsum()
    return totals / totals[-1]


def components_needed(cumulative: Float[np.ndarray, " component"]) -> int:
    """Counts the components that hold 90% of the variance."""
    return int(cumulative.searchsorted(VARIANCE_SHARE)) + 1


def plain_ratio(gram: Square, rng: np.random.Generator) -> tuple[float, float, float]:
    """Computes the sample's participation ratio, and its bootstrap mean and deviation.

    The ratio is (Σλ)² / Σλ², over the eigenvalues λ of the covariance.
    """
    rows = len(gram)
    resamples = rng.multinomial(rows, np.full(rows, 1 / rows), BOOTSTRAPS)
    counts = np.vstack([np.ones(rows), resamples])
    row_sums = counts @ gram
    offsets = (row_sums * counts).sum(1) / rows
    traces = counts @ gram.diagonal() - offsets
    squares = ((counts @ gram**2 - 2 * row_sums**2 / rows) * counts).sum(1) + offsets**2
    ratios = traces**2 / np.where(squares > 0, squares, np.nan)
    return ratios[0], np.nanmean(ratios[1:]), np.nanstd(ratios[1:], ddof=1)


def corrected_ratio(gram: Square) -> Estimate:
    """Estimates the population's participation ratio from independent rows.

    Its numerator and denominator are each estimated without bias.

    The plain ratio cannot exceed the number of rows, and falls short well before that. A bootstrap
    would repeat rows and bring the bias back, so the interval is the jackknife's.
    """
    rows, distances = len(gram), squared_distances(gram)
    sums, squares = distances.sum(1), (distances**2).sum(1)
    whole = _inverse_ratio(rows, sums.sum(), sums @ sums, squares.sum())
    leave_one_out = _inverse_ratio(
        rows - 1,
        sums.sum() - 2 * sums,
        sums @ sums - 2 * distances @ sums + squares - sums**2,
        squares.sum() - 2 * squares,
    )
    if not (whole > 0 and (leave_one_out > 0).all()):
        return UNKNOWN
    return jackknife(-np.log(whole), -np.log(leave_one_out)).transformed(np.exp)


def _inverse_ratio(
    rows: int, total: np.ndarray, row_squares: np.ndarray, squares: np.ndarray
) -> np.ndarray:
    """tr(Σ²) / tr(Σ)², each a mean over four distinct rows, from sums of squared distances."""
    above = (rows - 1) * (rows - 2) * squares - 2 * (rows - 1) * row_squares + total**2
    below = total**2 - 4 * row_squares + 2 * squares
    return above / np.where(below > 0, below, np.nan)


def uncorrelated(points: Points, rng: np.random.Generator) -> Points:
    """Returns the null, in which each feature keeps its values and is shuffled by itself."""
    return rng.permuted(points, axis=0)
