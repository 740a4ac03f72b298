"""The change in a share between two conditions on the same problems."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import ndtr, ndtri

from beliefprobe.stats.intervals import CRITICAL_Z, Estimate

POWER = 0.8


@dataclass(frozen=True)
class PairedChange:
    """The problems gained and lost between two conditions.

    Counts are deflated by the design effect, where problems of one group change together.
    """

    gains: float
    losses: float
    size: float
    p_value: float

    @classmethod
    def of(cls, before: NDArray, after: NDArray, groups: NDArray) -> "PairedChange":
        """Counts the changes between two arrays of outcomes on the same problems."""
        changes = after.astype(int) - before.astype(int)
        codes = np.unique(groups, return_inverse=True)[1]
        deviations = changes - changes.mean()
        grouped, apart = np.square(np.bincount(codes, deviations)).sum(), deviations @ deviations
        # Where no problem differs from another, nothing shows that a group's are independent.
        inflation = max(1, grouped / apart if apart else len(codes) / (codes.max() + 1))
        gains, losses = (changes > 0).sum() / inflation, (changes < 0).sum() / inflation
        p_value = sign_flip_test(np.bincount(codes, changes).astype(int))
        return cls(gains, losses, len(changes) / inflation, p_value)

    @property
    def value(self) -> float:
        """Returns the change in the share."""
        return float((self.gains - self.losses) / self.size)

    def interval(self) -> Estimate:
        """Returns Tango's (1998) score interval, which keeps its width where few change."""

        def end(side: int) -> float:
            limit = side * (1 - 1e-9)
            if side * self._score(limit) > -CRITICAL_Z:
                return float(side)
            return brentq(lambda change: self._score(change) + side * CRITICAL_Z, self.value, limit)

        return Estimate(self.value, end(-1), end(1))

    def p_equivalence(self, margin: float) -> float:
        """Returns the larger p-value of two one-sided tests, against `margin` either way."""
        return float(max(ndtr(self._score(margin)), ndtr(-self._score(-margin))))

    def detectable(self) -> float:
        """Returns the smallest change that the test would find four times in five."""
        errors = CRITICAL_Z + ndtri(POWER)
        # Where no problem changed, the change itself supplies the discordant pairs.
        pairs = max(errors * np.sqrt(self.gains + self.losses), errors**2) + 1
        return float(min(1, pairs / self.size))

    def _score(self, change: float) -> float:
        spread = change * (1 - change)
        slope = (2 * self.size - self.gains + self.losses) * change - self.gains - self.losses
        root = np.sqrt(max(0, slope**2 + 8 * self.size * self.losses * spread))
        variance = self.size * ((root - slope) / (2 * self.size) + spread)
        return float(self.size * (self.value - change) / np.sqrt(max(variance, 1e-300)))


def sign_flip_test(sums: NDArray[np.int64]) -> float:
    """Returns the exact two-sided p-value of the groups' summed changes.

    With one problem a group, it is McNemar's exact test.
    """
    chances = np.ones(1)
    for size in np.abs(sums[sums != 0]):
        chances = (np.pad(chances, (size, 0)) + np.pad(chances, (0, size))) / 2
    smaller_side = min(sums[sums > 0].sum(), -sums[sums < 0].sum())
    return float(min(1, 2 * chances[: smaller_side + 1].sum()))
