"""Intervals over the first axis, and the columns in which tables show a value and its null."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from beliefprobe.stats.auc import LEVEL


class Interval(NamedTuple):
    """Numbers, or arrays of one shape."""

    value: Any
    low: Any
    high: Any


UNKNOWN = Interval(np.nan, np.nan, np.nan)


def of_mean(samples: ArrayLike, level: float = LEVEL) -> Interval:
    """For the mean of independent samples."""
    samples = np.asarray(samples)
    return _student(samples.mean(0), samples, 1 / len(samples), level)


def of_draw(draws: ArrayLike) -> Interval:
    """For one more draw: where a result would fall if the null were true."""
    draws = np.asarray(draws)
    return _student(draws.mean(0), draws, 1 + 1 / len(draws))


def jackknife(value: Any, replicates: ArrayLike) -> Interval:
    """Each replicate leaves out one row, or one block of rows."""
    replicates = np.asarray(replicates)
    return _student(value, replicates, (len(replicates) - 1) ** 2 / len(replicates))


def columns(name: str, interval: Any) -> dict[str, Any]:
    return {name: interval.value, f"{name}_low": interval.low, f"{name}_high": interval.high}


def beside(value: Any, null: Any) -> dict[str, Any]:
    return columns("value", value) | columns("null", null)


def _student(centre: Any, samples: np.ndarray, factor: float, level: float = LEVEL) -> Interval:
    if len(samples) < 2:
        return Interval(centre, centre * np.nan, centre * np.nan)
    reach = stdtrit(len(samples) - 1, (1 + level) / 2) * np.sqrt(factor * samples.var(0, ddof=1))
    return Interval(centre, centre - reach, centre + reach)
