"""Means of AUCs on the same rows, and differences of AUCs on different rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from beliefprobe.stats.auc import FoldedAuc
from beliefprobe.stats.intervals import Estimate


def mean_of(aucs: Sequence[FoldedAuc]) -> FoldedAuc:
    """Averages AUCs that were measured on the same rows and folds."""
    value = float(np.mean([auc.value for auc in aucs]))
    return replace(aucs[0], value=value, influence=np.mean([auc.influence for auc in aucs], 0))


def mean_of_draws(aucs: Sequence[FoldedAuc]) -> FoldedAuc:
    """Averages AUCs from random draws of training rows, which count as further units."""
    mean, count = mean_of(aucs), len(aucs)
    influence = (np.array([auc.value for auc in aucs]) - mean.value) / np.sqrt(count * (count - 1))
    return with_units(mean, influence)


def with_units(auc: FoldedAuc, influence: np.ndarray) -> FoldedAuc:
    """Adds further sources of variance beside the tested groups."""
    return replace(auc, influence=np.concatenate([auc.influence, influence]))


def unpaired_difference(first: Estimate, second: Estimate) -> Estimate:
    """Estimates the difference of two independent estimates, keeping their skew.

    This is the square-and-add interval of Newcombe (1998).
    """
    value = first.value - second.value
    down = np.hypot(first.value - first.low, second.high - second.value)
    up = np.hypot(first.high - first.value, second.value - second.low)
    return Estimate(value, float(value - down), float(value + up))
