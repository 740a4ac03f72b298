"""Chooses and fits a detector, on the rows that it is given and no others.

The classifier is kernel ridge regression on the label. The Gram matrix of several views is the
mean of theirs, so trying a combination of layers and poolings costs one small solve.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float
from scipy.linalg import cho_factor, cho_solve

from beliefprobe.detection.scorer import TINY, Scorer, View, rbf_of_cosines, unit_rows
from beliefprobe.probes.base import Scaler
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.probes.newton import FeatureSpace, minimise
from beliefprobe.stats.auc import auc

Gram = Float[np.ndarray, "row row"]
Read = Callable[[View], Float[np.ndarray, "row hidden"]]
"""A fresh copy of the training rows' states."""
LAYERS_PER_POSITION = (1, 2, 4)
# Penalties by gamma, for kernels whose diagonal is about 1.
PENALTIES = {0.0: (0.1, 1.0, 10.0, 100.0), 1.0: (0.03, 0.3), 2.0: (0.03, 0.3)}
RANKING_PENALTY = 1.0
CALIBRATION_STRENGTH = 1.0


@dataclass(frozen=True)
class Trial:
    """One choice of views and kernel, with its cross-validated scores."""

    views: list[View]
    gamma: float
    penalty: float
    held_out: Float[np.ndarray, " row"]
    auc: float


def fit(read: Read, views: Sequence[View], split: CVSplit) -> Scorer:
    """Chooses views, kernel and penalty by cross-validation, then fits and calibrates a scorer.

    Every row of `split` is labelled, and at least two folds hold both classes.
    """

    def gram(view: View) -> Gram:
        features = read(view)
        Scaler.fit_in_place(features)
        return features @ features.T / features.shape[1]

    alone = {view: _validate(gram(view), RANKING_PENALTY, split)[1] for view in views}
    ranked = sorted(views, key=lambda view: -alone[view])
    trials = (
        Trial(chosen, gamma, penalty, *_validate(kernel, penalty, split))
        for chosen, mean_gram in _combinations(ranked, gram)
        for gamma, penalties in PENALTIES.items()
        for kernel in [_kernel(mean_gram, gamma)]
        for penalty in penalties
    )
    return _refit(max(trials, key=lambda trial: trial.auc), read, split)


def _combinations(
    ranked: list[View], gram: Callable[[View], Gram]
) -> Iterator[tuple[list[View], Gram]]:
    """The best few layers of each of the best few positions."""
    by_position: dict[str, list[View]] = {}
    for view in ranked:
        by_position.setdefault(view[0], []).append(view)
    positions = list(by_position.values())
    for position_count in range(1, len(positions) + 1):
        chosen: list[View] = []
        total = np.zeros((), np.float32)
        for layer_count in LAYERS_PER_POSITION:
            best = (view for views in positions[:position_count] for view in views[:layer_count])
            if added := [view for view in best if view not in chosen]:
                chosen, total = chosen + added, sum(map(gram, added), total)
                yield chosen, total / np.float32(len(chosen))


def _kernel(gram: Gram, gamma: float) -> Gram:
    if not gamma:
        return gram
    lengths = np.sqrt(gram.diagonal()).clip(TINY)
    return rbf_of_cosines(gram / lengths / lengths[:, None], gamma)


def _solve(kernel: Gram, penalty: float, labels: np.ndarray) -> tuple[np.ndarray, float]:
    """The rows' weights and a free intercept. `kernel` is overwritten."""
    kernel.flat[:: len(kernel) + 1] += penalty
    factor = cho_factor(kernel.T, lower=True, overwrite_a=True, check_finite=False)
    sides = np.stack([labels, np.ones(len(labels))], 1).astype(kernel.dtype)
    for_labels, for_ones = cho_solve(factor, sides, check_finite=False).T
    intercept = for_labels.sum() / for_ones.sum()
    return for_labels - intercept * for_ones, float(intercept)


def _validate(kernel: Gram, penalty: float, split: CVSplit) -> tuple[np.ndarray, float]:
    """Each row's score from a fit without its fold, and the mean AUC of the folds."""
    scores, aucs = np.empty(len(kernel)), []
    for fold in np.unique(split.folds):
        test = split.folds == fold
        rows, labels = kernel[~test], split.labels[~test]
        weights, intercept = _solve(rows.compress(~test, 1), penalty, labels)
        # Less the base rate, which runs against a held-out fold's own.
        scores[test] = (weights @ rows)[test] + intercept - labels.mean()
        if fold in split.judged_folds:
            aucs.append(auc(scores[test], split.correct[test]))
    return scores, float(np.mean(aucs))


def _refit(trial: Trial, read: Read, split: CVSplit) -> Scorer:
    features = np.concatenate([read(view) for view in trial.views], 1)
    scaler = Scaler.fit_in_place(features)
    gram = features @ features.T / features.shape[1]
    weights, intercept = _solve(_kernel(gram, trial.gamma), trial.penalty, split.labels)
    slope, offset = _calibrate(trial.held_out, split.correct)
    bias = slope * (intercept - float(split.labels.mean())) + offset
    if trial.gamma:
        return Scorer(trial.views, scaler, trial.gamma, unit_rows(features), slope * weights, bias)
    normal = weights @ features / features.shape[1]
    return Scorer(trial.views, scaler, 0.0, normal[None], np.array([slope], np.float32), bias)


def _calibrate(scores: np.ndarray, correct: np.ndarray) -> tuple[float, float]:
    """Platt's scaling. Its penalty keeps a few separable rows from promising certainty."""
    spread = float(scores.std()) or 1.0
    space = FeatureSpace(scores[:, None] / spread)
    slope, offset = minimise(space, correct, CALIBRATION_STRENGTH)
    return float(slope / spread), float(offset)
