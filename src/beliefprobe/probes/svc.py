"""Standardise, then an RBF support vector machine; one Gram matrix serves the whole grid."""

from collections.abc import Sequence

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from beliefprobe.probes.base import Scaler, Scores, Setting, Training, paths_along

# Past this, a kernel matrix takes over 5 GB, and libsvm computes its rows as it needs them.
MAX_PRECOMPUTED_ROWS = 20_000
# Smaller kernel values change no score, and subnormal numbers are slow.
MIN_EXPONENT = -60


def score(training: Training, test: np.ndarray, settings: Sequence[Setting]) -> Scores:
    """Fits a machine for each `gamma` and `C`, and returns its margins on the test rows."""
    train = training.features
    test = Scaler.fit_in_place(train).apply(test)
    lengths = np.einsum("rf,rf->r", train, train)
    gammas = [
        1 / (float(lengths.mean()) or 1) if setting["gamma"] == "scale" else setting["gamma"]
        for setting in settings
    ]
    scores = np.empty((len(settings), len(test)))
    if len(train) > MAX_PRECOMPUTED_ROWS:
        for index, setting in enumerate(settings):
            machine = SVC(C=setting["C"], gamma=gammas[index]).fit(train, training.labels)
            scores[index] = machine.decision_function(test)
        return scores
    among, across = (
        _squared_distances(train, train, lengths),
        _squared_distances(test, train, lengths),
    )
    for path in paths_along("C", settings):
        kernel, test_kernel = (_kernel(part, gammas[path[0]]) for part in (among, across))
        unbounded = None
        for index in path:
            # Once no multiplier reaches C, every larger C has the same solution.
            machine = unbounded or _fit(kernel, training.labels, settings[index]["C"])
            if np.abs(machine.dual_coef_).max() < machine.C:
                unbounded = machine
            multipliers = np.zeros(len(train))
            multipliers[machine.support_] = machine.dual_coef_[0]
            scores[index] = test_kernel @ multipliers + machine.intercept_
    return scores


def _fit(kernel: np.ndarray, labels: np.ndarray, strength: float) -> SVC:
    with config_context(assume_finite=True, skip_parameter_validation=True):
        return SVC(kernel="precomputed", C=strength, random_state=0).fit(kernel, labels)


def _squared_distances(rows: np.ndarray, train: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    distances = rows @ train.T
    distances *= -2
    distances += lengths
    distances += np.einsum("rf,rf->r", rows, rows)[:, None]
    return distances


def _kernel(distances: np.ndarray, gamma: float) -> np.ndarray:
    exponents = distances * np.float32(-gamma)
    np.clip(exponents, MIN_EXPONENT, 0, out=exponents)
    return np.exp(exponents, out=exponents).astype(np.float64)
