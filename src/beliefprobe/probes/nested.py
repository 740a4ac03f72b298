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
    inner: Float[np.ndarray, "fold setting"]
    """The mean AUC over the other folds, from fits that never saw this one."""
    outer: Float[np.ndarray, "fold setting"]
    """The AUC on the fold itself: for curves over settings, never for choosing."""
    scores: Float[np.ndarray, " row"]
    """Out of fold, at the fold's best setting, less a threshold from the inner fits."""


@dataclass(frozen=True)
class Selected:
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
    """For each set of folds, its rows' scores from a fit on the labelled rest; NaN elsewhere."""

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
    """The split's status must be ok.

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
        return [auc(each, split.correct[rows_of[fold]]) for each in scores[:, rows_of[fold]]]

    inner, outer = np.full((2, len(folds), len(settings)), np.nan)
    scores = np.empty(len(split.folds))
    for index, fold in enumerate(folds):
        others = {other: without[frozenset({fold, other})] for other in judged if other != fold}
        inner[index] = np.mean([aucs(each, other) for other, each in others.items()], axis=0)
        best, own = inner[index].argmax(), without[frozenset({fold})]
        unseen = np.concatenate([each[best, rows_of[other]] for other, each in others.items()])
        correct = np.concatenate([split.correct[rows_of[other]] for other in others])
        # Midway between the classes, so that a rare class is not given up.
        threshold = (np.median(unseen[correct]) + np.median(unseen[~correct])) / 2
        scores[split.folds == fold] = own[best, split.folds == fold] - threshold
        if fold in judged:
            outer[index] = aucs(own, fold)
    return Validated(inner, outer, scores)


def select(candidates: Sequence[Validated], split: CVSplit) -> Selected:
    """For each fold, the candidate (such as a layer) and the setting with the best inner AUC."""
    chosen = np.argmax([each.inner.max(1) for each in candidates], axis=0)
    settings = np.array([candidates[c].inner[fold].argmax() for fold, c in enumerate(chosen)])
    fold_of_row = np.unique(split.folds, return_inverse=True)[1]
    scores = np.stack([each.scores for each in candidates])
    return Selected(chosen, settings, scores[chosen[fold_of_row], np.arange(len(fold_of_row))])
