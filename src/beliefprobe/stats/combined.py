"""Means of AUCs on the same rows, and differences of AUCs on different rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from beliefprobe.stats.auc import FoldedAuc
from beliefprobe.stats.intervals import Estimate


def mean_of(aucs: Sequence[FoldedAuc]) -> FoldedAuc:
    value = float(np.mean([each.value for each in aucs]))
    return replace(aucs[0], value=value, influence=np.mean([each.influence for each in aucs], 0))


def mean_of_draws(aucs: Sequence[FoldedAuc]) -> FoldedAuc:
    """Each has its own random training rows, so the draws count as further units."""
    mean, count = mean_of(aucs), len(aucs)
    luck = (np.array([each.value for each in aucs]) - mean.value) / np.sqrt(count * (count - 1))
    return with_units(mean, luck)


def with_units(auc: FoldedAuc, influence: np.ndarray) -> FoldedAuc:
    """With further sources of variance beside the tested groups."""
    return replace(auc, influence=np.concatenate([auc.influence, influence]))


def unpaired_difference(first: Estimate, second: Estimate) -> Estimate:
    """Newcombe's interval, which is made from the two intervals and keeps their skew."""
    value = first.value - second.value
    down = np.hypot(first.value - first.low, second.high - second.value)
    up = np.hypot(first.high - first.value, second.value - second.low)
    return Estimate(value, float(value - down), float(value + up))
