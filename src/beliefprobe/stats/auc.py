"""The mean AUC over folds, with an interval that allows for groups and for training."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from beliefprobe.stats.intervals import LEVEL, Estimate, nadeau_bengio_factor

SIGNIFICANCE, CHANCE = 0.05, 0.5


def _shares_below(others: NDArray, scores: NDArray) -> NDArray[np.float64]:
    """The share of `others` below each score, with ties counting half."""
    ordered = np.sort(others)
    below = ordered.searchsorted(scores, "left") + ordered.searchsorted(scores, "right")
    return below / (2 * len(ordered))


def auc(scores: NDArray, labels: NDArray[np.bool_]) -> float:
    """Computes the area under the ROC curve: how often a correct row outscores a wrong one."""
    return float(_shares_below(scores[~labels], scores[labels]).mean())


@dataclass(frozen=True)
class FoldedAuc:
    """The mean of the folds' AUCs, and how far each group moves it (DeLong et al., 1988).

    Folds train on one another's rows, which up to doubles the variance that the test rows alone
    show. Nadeau and Bengio's factor allows for that.
    """

    value: float
    influence: NDArray[np.float64]
    folds: int
    rarer_class_groups: int

    @classmethod
    def of(
        cls, scores: NDArray, labels: NDArray[np.bool_], folds: NDArray, groups: NDArray
    ) -> "FoldedAuc":
        """Measures held-out scores. Every fold must hold both classes."""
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
        """Returns Wilson's interval, which stays in [0, 1], at the effective sample size."""
        variance, bernoulli = self._variance(self.influence), self.value * (1 - self.value)
        # Perfect separation shows no variance, though a few rows can separate by luck.
        size = bernoulli / variance if variance > 1e-12 else self.rarer_class_groups
        shrinkage = self._quantile() ** 2 / size
        centre = (self.value + shrinkage / 2) / (1 + shrinkage)
        half_width = np.sqrt(shrinkage * bernoulli + shrinkage**2 / 4) / (1 + shrinkage)
        return Estimate(self.value, max(0.0, centre - half_width), min(1.0, centre + half_width))

    def minus(self, other: "FoldedAuc") -> Estimate:
        """Estimates the paired difference from another method on the same rows and folds."""
        difference = self.value - other.value
        half_width = self._quantile() * self._paired_error(other)
        return Estimate(difference, difference - half_width, difference + half_width)

    def p_value_against(self, other: "FoldedAuc") -> float:
        """Returns the two-sided p-value of the paired difference that `minus` estimates."""
        distance, error = abs(self.value - other.value), self._paired_error(other)
        if not error:
            return 0.0 if distance else 1.0
        return float(2 * stdtr(self._freedom(), -distance / error))

    def _paired_error(self, other: "FoldedAuc") -> float:
        return float(np.sqrt(self._variance(self.influence - other.influence)))

    def _variance(self, influence: NDArray[np.float64]) -> float:
        inflation = nadeau_bengio_factor(self.folds)
        return float(inflation * influence @ influence * len(influence) / self._units_left())

    def _units_left(self) -> int:
        units = len(self.influence)
        return units - 1 if units == self.folds else units - self.folds

    def _freedom(self) -> int:
        return max(1, min(self._units_left(), self.rarer_class_groups - 1))

    def _quantile(self) -> float:
        return float(stdtrit(self._freedom(), (1 + LEVEL) / 2))
