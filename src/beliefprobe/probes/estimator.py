"""A user's own scikit-learn classifier, on standardised activations."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from beliefprobe.core import plugins
from beliefprobe.core.errors import InputError
from beliefprobe.probes.base import Scaler, Scores, Setting, Training


def build(target: str, setting: Setting, seed: int) -> Any:
    """Builds the classifier that `target` names, and checks that it can fit and score."""
    factory = plugins.load(target)
    try:
        estimator = factory(**setting)
    except TypeError as error:
        raise InputError(f"{target} cannot be built with {setting}: {error}") from error
    scores = hasattr(estimator, "decision_function") or hasattr(estimator, "predict_proba")
    if not (hasattr(estimator, "fit") and scores):
        raise InputError(f"{target} needs `fit`, and `decision_function` or `predict_proba`.")
    if getattr(estimator, "random_state", seed) is None:
        estimator.random_state = seed
    return estimator


def score(target: str, training: Training, test: np.ndarray, settings: Sequence[Setting]) -> Scores:
    """Fits the user's classifier at each setting, and scores the test rows."""
    test = Scaler.fit_in_place(training.features).apply(test)
    scores = np.empty((len(settings), len(test)))
    for index, setting in enumerate(settings):
        estimator = build(target, setting, training.seed)
        estimator.fit(training.features.copy(), training.labels.astype(int))
        if hasattr(estimator, "decision_function"):
            scores[index] = estimator.decision_function(test.copy())
        else:
            scores[index] = estimator.predict_proba(test.copy())[:, 1]
    if not np.isfinite(scores).all():
        raise InputError(f"{target} gave a score that is not a finite number.")
    return scores
