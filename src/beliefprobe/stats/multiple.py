"""Correction for the number of tests."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def holm(p_values: ArrayLike) -> NDArray[np.float64]:
    """Adjusts p-values by the step-down method of Holm (1979)."""
    given = np.asarray(p_values, dtype=float)
    order, tests_left = np.argsort(given), np.arange(len(given), 0, -1)
    adjusted = np.empty(len(given))
    adjusted[order] = np.maximum.accumulate(given[order] * tests_left)
    return np.minimum(adjusted, 1)
