"""The mean AUC over folds, with an interval that allows for groups and for training."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

LEVEL, SIGNIFICANCE, CHANCE = 0.95, 0.05, 0.5


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Difference(Estimate):
    p_value: float


def _shares_below(others: NDArray, scores: NDArray) -> NDArray[np.float64]:
    """The share of `others` below each score, with ties counting half."""
    ordered = np.sort(others)
    below = ordered.searchsorted(scores, "left") + ordered.searchsorted(scores, "right")
    return below / (2 * len(ordered))


def auc(scores: NDArray, labels: NDArray[np.bool_]) -> float:
    return float(_shares_below(scores[~labels], scores[labels]).mean())


@dataclass(frozen=True)
class FoldedAuc:
    """The mean of the folds' AUCs, and how far each group moves it (DeLong's components).

    Folds train on one another's rows, which up to doubles the variance that the test rows alone
    show. Nadeau and Bengio's factor, 1 + folds / (folds - 1), allows for that.
    """

    value: float
    influence: NDArray[np.float64]
    folds: int
    rarer_class_groups: int

    @classmethod
    def of(
        cls, scores: NDArray, labels: NDArray[np.bool_], folds: NDArray, groups: NDArray
    ) -> "FoldedAuc":
        """Every fold must hold both classes."""
        values, by_row = [], np.zeros(len(scores))
        for fold in np.unique(folds):
            right, wrong = (folds == fold) & labels, (folds == fold) & ~labels
            wins = _shares_below(scores[wrong], scores[right])
            losses = 1 - _shares_below(scores[right], scores[wrong])
            values.append(wins.mean())
            by_row[right] = (wins - values[-1]) / len(wins)
            by_row[wrong] = (losses - values[-1]) / len(losses)
        codes = np.unique(groups, return_inverse=True)[1]
        rarer = min(len(np.unique(codes[labels])), len(np.unique(codes[~labels])))
        influence = np.bincount(codes, by_row) / len(values)
        if len(influence) < 2 * len(values):
            # A group alone in its fold has no influence within it, so the folds are the units.
            influence = (np.array(values) - np.mean(values)) / len(values)
        return cls(float(np.mean(values)), influence, len(values), rarer)

    def interval(self) -> Estimate:
        """Wilson's interval at the sample size that the variance implies, so it stays in [0, 1]."""
        variance, spread = self._variance(self.influence), self.value * (1 - self.value)
        # Perfect separation shows no variance, though a few rows can separate by luck.
        size = spread / variance if variance > 1e-12 else self.rarer_class_groups
        pull = self._quantile() ** 2 / size
        centre = (self.value + pull / 2) / (1 + pull)
        reach = np.sqrt(pull * spread + pull**2 / 4) / (1 + pull)
        return Estimate(self.value, max(0.0, centre - reach), min(1.0, centre + reach))

    def minus(self, other: "FoldedAuc") -> Difference:
        """The paired difference from another method on the same rows and folds."""
        value = self.value - other.value
        error = np.sqrt(self._variance(self.influence - other.influence))
        reach = self._quantile() * error
        statistic = abs(value) / error if error else np.inf if value else 0.0
        p_value = float(2 * stdtr(self._freedom(), -statistic))
        return Difference(value, value - reach, value + reach, p_value)

    def _variance(self, influence: NDArray[np.float64]) -> float:
        training = 1 + self.folds / (self.folds - 1)
        return float(training * influence @ influence * len(influence) / self._units_left())

    def _units_left(self) -> int:
        units = len(self.influence)
        return units - 1 if units == self.folds else units - self.folds

    def _freedom(self) -> int:
        return max(1, min(self._units_left(), self.rarer_class_groups - 1))

    def _quantile(self) -> float:
        return float(stdtrit(self._freedom(), (1 + LEVEL) / 2))
