"""Predicts from one category alone: the share of its training rows that are correct."""

from collections.abc import Sequence

import numpy as np

from beliefprobe.probes.base import Scores, Setting, Training


def score(training: Training, test: np.ndarray, settings: Sequence[Setting]) -> Scores:
    """Scores rows whose features are category numbers. An unseen one gets the overall rate."""
    categories = max(training.features.max(), test.max(initial=0)) + 1
    rows = np.bincount(training.features, minlength=categories)
    correct = np.bincount(training.features, training.labels, minlength=categories)
    rates = (correct + training.labels.mean()) / (rows + 1)
    return np.tile(rates[test], (len(settings), 1))
