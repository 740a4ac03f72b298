"""The nearest class mean in k PLS components: squared distance to wrong, less that to right."""

from collections.abc import Sequence

import numpy as np

from beliefprobe.probes.base import Linear, Scaler, Setting, Training, scoring
from beliefprobe.probes.pls_space import fit_pls


def fit(training: Training, settings: Sequence[Setting]) -> Linear:
    """Fits the nearest-centroid rule for each `k`, as a linear function of raw activations."""
    scaler = Scaler.fit_in_place(training.features)
    sizes = np.array([setting["k"] for setting in settings])
    pls = fit_pls(training.features, training.labels, sizes.max())
    right = pls.coordinates[:, training.labels].mean(1)
    wrong = pls.coordinates[:, ~training.labels].mean(1)
    used = np.arange(len(right)) < sizes[:, None]
    # |x - wrong|² - |x - right|² is linear in x.
    weights = 2 * (used * (right - wrong)) @ pls.rotations
    return scaler.to_raw(weights, used @ (wrong**2 - right**2))


score = scoring(fit)
