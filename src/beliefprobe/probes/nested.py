"""Nested cross-validation: every choice for a fold is made on the other folds alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from jaxtyping import Float, Int

from beliefprobe.probes.base import Probe, Scores, Setting, Training
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.stats.auc import auc


@dataclass(frozen=True)
class Validated:
    """One probe's nested cross-validation on one set of features."""

    inner: Float[np.ndarray, "fold setting"]
    """The mean AUC over the other folds, from fits that never saw this one."""
    outer: Float[np.ndarray, "fold setting"]
    """The AUC on the fold itself: for curves over settings, never for choosing."""
    scores: Float[np.ndarray, " row"]
    """Out of fold, at the fold's best setting, less a threshold from the inner fits."""


@dataclass(frozen=True)
class Selected:
    """Each fold's choice of candidate and setting, and the held-out scores that they give."""

    candidates: Int[np.ndarray, " fold"]
    settings: Int[np.ndarray, " fold"]
    scores: Float[np.ndarray, " row"]


def held_out_scores(
    probe: Probe,
    settings: Sequence[Setting],
    features: Any,
    split: CVSplit,
    held_out: Sequence[Sequence[int]],
    **options: Any,
) -> list[Scores]:
    """Scores each set of folds with a fit on the labelled rest. Other rows are NaN."""

    def fit(folds: Sequence[int]) -> Scores:
        test = np.isin(split.folds, folds)
        train = split.labelled & ~test
        training = Training(features[train], split.correct[train], split.groups[train], **options)
        scores = np.full((len(settings), len(test)), np.nan)
        scores[:, test] = probe(training, features[test], settings)
        return scores

    return list(map(fit, held_out))


def validate(
    probe: Probe, settings: Sequence[Setting], features: Any, split: CVSplit, **options: Any
) -> Validated:
    """Cross-validates a probe, choosing each fold's setting without it. The split must be ok.

    The inner folds are the other outer ones, so the fit without folds i and j serves both i and j:
    five folds take 15 fits in place of 25.
    """
    folds, judged = split.fold_numbers, split.judged_folds
    pairs = [pair for pair in combinations(folds, 2) if set(pair) & set(judged)]
    held_out = [*pairs, *((fold,) for fold in folds)]
    fits = held_out_scores(probe, settings, features, split, held_out, **options)
    without = dict(zip(map(frozenset, held_out), fits, strict=True))
    rows_of = {fold: split.labelled & (split.folds == fold) for fold in judged}

    def aucs(scores: Scores, fold: int) -> list[float]:
        rows = rows_of[fold]
        return [auc(setting_scores, split.correct[rows]) for setting_scores in scores[:, rows]]

    inner, outer = np.full((2, len(folds), len(settings)), np.nan)
    scores = np.empty(len(split.folds))
    for index, fold in enumerate(folds):
        others = {other: without[frozenset({fold, other})] for other in judged if other != fold}
        inner[index] = np.mean([aucs(others[other], other) for other in others], axis=0)
        best, tested = inner[index].argmax(), without[frozenset({fold})]
        unseen = np.concatenate([others[other][best, rows_of[other]] for other in others])
        correct = np.concatenate([split.correct[rows_of[other]] for other in others])
        # Midway between the classes, so that a rare class is not given up.
        threshold = (np.median(unseen[correct]) + np.median(unseen[~correct])) / 2
        scores[split.folds == fold] = tested[best, split.folds == fold] - threshold
        if fold in judged:
            outer[index] = aucs(tested, fold)
    return Validated(inner, outer, scores)


def select(candidates: Sequence[Validated], split: CVSplit) -> Selected:
    """Chooses each fold's candidate (such as a layer) and setting by the best inner AUC."""
    chosen = np.argmax([candidate.inner.max(1) for candidate in candidates], axis=0)
    settings = np.array([candidates[best].inner[fold].argmax() for fold, best in enumerate(chosen)])
    fold_of_row = np.unique(split.folds, return_inverse=True)[1]
    scores = np.stack([candidate.scores for candidate in candidates])
    return Selected(chosen, settings, scores[chosen[fold_of_row], np.arange(len(fold_of_row))])
