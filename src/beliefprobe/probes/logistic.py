"""Standardise, then L2 logistic regression; each C starts from the solution of the one before."""

from collections.abc import Sequence

import numpy as np

from beliefprobe.probes.base import Linear, Scaler, Setting, Training, paths_along, scoring
from beliefprobe.probes.newton import minimise, smaller_space


def fit(training: Training, settings: Sequence[Setting]) -> Linear:
    """Fits logistic regression for each `C`, as a linear function of raw activations."""
    scaler = Scaler.fit_in_place(training.features)
    space = smaller_space(training.features)
    solutions = np.empty((len(settings), space.size))
    for path in paths_along("C", settings):
        start = None
        for index in path:
            start = solutions[index] = minimise(space, training.labels, settings[index]["C"], start)
    return scaler.to_raw(space.weights(solutions), solutions[:, -1])


score = scoring(fit)
