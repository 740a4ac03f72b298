"""Standardise, project on k PLS components, then logistic regression."""

from collections.abc import Sequence

import numpy as np

from beliefprobe.probes.base import Linear, Scaler, Setting, Training, paths_along, scoring
from beliefprobe.probes.newton import FeatureSpace, minimise
from beliefprobe.probes.pls_space import fit_pls


def fit(training: Training, settings: Sequence[Setting]) -> Linear:
    """Fits the probe for each `k` and `C`, as a linear function of raw activations."""
    scaler = Scaler.fit_in_place(training.features)
    pls = fit_pls(training.features, training.labels, max(setting["k"] for setting in settings))
    found = len(pls.rotations)
    solutions = np.zeros((len(settings), found + 1))
    for path in paths_along("k", settings):
        latest = np.zeros(found + 1)
        for index in path:
            k = min(settings[index]["k"], found)
            used, space = [*range(k), -1], FeatureSpace(pls.coordinates[:k].T)
            latest[used] = minimise(space, training.labels, settings[index]["C"], latest[used])
            solutions[index] = latest
    return scaler.to_raw(solutions[:, :-1] @ pls.rotations, solutions[:, -1])


score = scoring(fit)
