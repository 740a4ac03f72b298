"""Scores of how unusual a state is. Labels decide only which end of a score means correct."""

from collections.abc import Callable, Sequence

import numpy as np
from sklearn.neighbors import LocalOutlierFactor
from sklearn.utils.extmath import randomized_svd

from beliefprobe.probes.base import Scores, Setting, Training
from beliefprobe.stats.auc import CHANCE, auc

COMPONENTS, NEIGHBOURS = 32, 20
OnBoth = tuple[np.ndarray, np.ndarray]
"""For the training rows, and for the test rows."""


def score(training: Training, test: np.ndarray, settings: Sequence[Setting]) -> Scores:
    """Scores the test rows with the measure that each setting names as its `method`."""
    scores = []
    for setting in settings:
        on_training, on_test = MEASURES[setting["method"]](training.features, test)
        scores.append(on_test if auc(on_training, training.labels) >= CHANCE else -on_test)
    return np.array(scores)


def _norm(train: np.ndarray, test: np.ndarray) -> OnBoth:
    return np.linalg.norm(train, axis=1), np.linalg.norm(test, axis=1)


def _pca_residual(train: np.ndarray, test: np.ndarray) -> OnBoth:
    train, test = train - train.mean(0), test - train.mean(0)
    # With few rows or features, half of the rank is left over to be the residual.
    components = max(1, min(COMPONENTS, min(train.shape) // 2))
    _, _, axes = randomized_svd(train, components, random_state=0)
    return _norm(train - train @ axes.T @ axes, test - test @ axes.T @ axes)


def _outlier_factor(train: np.ndarray, test: np.ndarray) -> OnBoth:
    # Several answers to one prompt repeat its state, and a repeated point has no local density.
    distinct, places = np.unique(train, axis=0, return_inverse=True)
    if len(distinct) < 2:
        return np.zeros(len(train)), np.zeros(len(test))
    model = LocalOutlierFactor(min(NEIGHBOURS, len(distinct) - 1), novelty=True).fit(distinct)
    return model.negative_outlier_factor_[places], model.score_samples(test)


MEASURES: dict[str, Callable[[np.ndarray, np.ndarray], OnBoth]] = {
    "norm": _norm,
    "pca_residual": _pca_residual,
    "outlier_factor": _outlier_factor,
}
