"""An estimate with its interval, Student's intervals, and the columns in which tables show them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

LEVEL = 0.95
CRITICAL_Z = float(ndtri((1 + LEVEL) / 2))


class Estimate(NamedTuple):
    """A value and the bounds of its interval: three numbers, or three arrays of one shape."""

    value: Any
    low: Any
    high: Any

    def shifted(self, offset: float) -> "Estimate":
        """Adds an offset that is taken as known."""
        return Estimate(self.value + offset, self.low + offset, self.high + offset)

    def transformed(self, increasing: Callable[[Any], Any]) -> "Estimate":
        """Maps the value and both bounds to another scale."""
        return Estimate(increasing(self.value), increasing(self.low), increasing(self.high))


UNKNOWN = Estimate(np.nan, np.nan, np.nan)


def nadeau_bengio_factor(folds: int) -> float:
    """Returns how much shared training rows inflate the variance of a mean over folds.

    From Nadeau and Bengio (2003), "Inference for the Generalization Error", where the ratio of
    test to training rows is 1 / (folds - 1).
    """
    return 1 + folds / max(1, folds - 1)


def mean_interval(samples: ArrayLike, level: float = LEVEL) -> Estimate:
    """Estimates the mean of independent samples, which lie along the first axis."""
    samples = np.asarray(samples)
    return _student(samples.mean(0), samples, 1 / len(samples), level)


def cross_validated_interval(by_fold: ArrayLike) -> Estimate:
    """Estimates the mean of the folds' results, with Nadeau and Bengio's correction."""
    by_fold = np.asarray(by_fold, float)
    return _student(by_fold.mean(0), by_fold, nadeau_bengio_factor(len(by_fold)) / len(by_fold))


def prediction_interval(draws: ArrayLike) -> Estimate:
    """Estimates where one more draw would fall, such as a result if the null were true."""
    draws = np.asarray(draws)
    return _student(draws.mean(0), draws, 1 + 1 / len(draws))


def jackknife(value: Any, replicates: ArrayLike) -> Estimate:
    """Puts an interval around `value`, from replicates that leave out a row or a block each."""
    replicates = np.asarray(replicates)
    return _student(value, replicates, (len(replicates) - 1) ** 2 / len(replicates))


def columns(name: str, estimate: Estimate) -> dict[str, Any]:
    """Returns an estimate as the table columns `name`, `name_low` and `name_high`."""
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def columns_with_null(estimate: Estimate, null: Estimate) -> dict[str, Any]:
    """Returns the columns `value` and `null`, each with its bounds."""
    return columns("value", estimate) | columns("null", null)


def _student(centre: Any, samples: np.ndarray, factor: float, level: float = LEVEL) -> Estimate:
    """The variance of `centre` is `factor` times that of the samples."""
    if len(samples) < 2:
        return Estimate(centre, centre * np.nan, centre * np.nan)
    quantile = stdtrit(len(samples) - 1, (1 + level) / 2)
    half_width = quantile * np.sqrt(factor * samples.var(0, ddof=1))
    return Estimate(centre, centre - half_width, centre + half_width)
