"""The rows of one analysis: their labels, folds and groups, and whether they are enough."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from jaxtyping import Bool, Float, Int

from beliefprobe.stats.auc import FoldedAuc

MIN_PER_CLASS = 10
# Two are held out at a time, and the rest must still hold both classes.
MIN_FOLDS = 3


@dataclass(frozen=True)
class CVSplit:
    """Each row's label, cross-validation fold and group."""

    labels: Float[np.ndarray, " row"]
    """1 is correct and 0 wrong. A row with NaN is scored, but neither trained nor judged on."""
    folds: Int[np.ndarray, " row"]
    groups: Int[np.ndarray, " row"]

    def only(self, rows: Bool[np.ndarray, " row"]) -> "CVSplit":
        """Removes the labels of all other rows, which keep their places."""
        return replace(self, labels=np.where(rows, self.labels, np.nan))

    def take(self, rows: np.ndarray) -> "CVSplit":
        """Keeps these rows, given as places or as a mask."""
        return CVSplit(self.labels[rows], self.folds[rows], self.groups[rows])

    def shuffled(self, seed: int | Sequence[int], strata: np.ndarray | None = None) -> "CVSplit":
        """Permutes the labels among the labelled rows, within each of their `strata` if given."""
        labels, rng = self.labels.copy(), np.random.default_rng(seed)
        strata = np.zeros(len(labels)) if strata is None else strata
        for stratum in np.unique(strata):
            rows = self.labelled & (strata == stratum)
            labels[rows] = rng.permutation(labels[rows])
        return replace(self, labels=labels)

    @cached_property
    def fold_numbers(self) -> list[int]:
        """Lists the folds that have rows, in rising order."""
        return np.unique(self.folds).tolist()

    def test_rows(self) -> dict[int, Bool[np.ndarray, " row"]]:
        """Marks the rows that each fold holds out."""
        return {fold: self.folds == fold for fold in self.fold_numbers}

    @cached_property
    def labelled(self) -> Bool[np.ndarray, " row"]:
        """Marks the rows that have a label."""
        return ~np.isnan(self.labels)

    @cached_property
    def correct(self) -> Bool[np.ndarray, " row"]:
        """Marks the rows that are labelled correct."""
        return self.labels == 1

    @cached_property
    def judged_folds(self) -> list[int]:
        """Lists the folds that hold both classes, and so have an AUC."""
        return np.intersect1d(self.folds[self.correct], self.folds[self.labels == 0]).tolist()

    @cached_property
    def judged(self) -> Bool[np.ndarray, " row"]:
        """Marks the labelled rows of the folds that have an AUC."""
        return self.labelled & np.isin(self.folds, self.judged_folds)

    @property
    def status(self) -> str:
        """Returns "ok", or the reason why these rows allow no estimate."""
        right, wrong = int(self.correct.sum()), int((self.labels == 0).sum())
        if not right + wrong:
            return "no labelled rows"
        if not right or not wrong:
            return f"one class only: {right} correct, {wrong} wrong"
        if min(right, wrong) < MIN_PER_CLASS:
            return f"too few examples: {right} correct, {wrong} wrong, of {MIN_PER_CLASS} needed"
        if (folds := len(self.judged_folds)) < MIN_FOLDS:
            return f"too few groups: {folds} folds hold both classes, of {MIN_FOLDS} needed"
        return "ok"

    def auc(self, scores: Float[np.ndarray, " row"]) -> FoldedAuc:
        """Computes the mean AUC of held-out scores over the judged folds."""
        rows = self.judged
        return FoldedAuc.of(scores[rows], self.correct[rows], self.folds[rows], self.groups[rows])

    def balanced_accuracy(self, scores: Float[np.ndarray, " row"]) -> float:
        """Computes the balanced accuracy of the rule that a positive score means correct."""
        hits = (scores > 0) == self.correct
        recalls = [hits[self.judged & (self.labels == label)].mean() for label in (0, 1)]
        return float(np.mean(recalls))


def rank_in_class(correct: Bool[np.ndarray, " row"]) -> Int[np.ndarray, " row"]:
    """Numbers the rows of each class from 1, in their order."""
    return np.where(correct, correct.cumsum(), (~correct).cumsum())
