"""Erases, refits and tests on separate rows; and makes look-alike data with one direction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from beliefprobe.config.paper import PAPER_C
from beliefprobe.experiments.erasure.maps import Features, fit_eraser
from beliefprobe.geometry.planted import plant_direction, size_for_auc
from beliefprobe.probes import logistic, svc
from beliefprobe.probes.base import Probe, Setting, Training
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.stats.auc import FoldedAuc

PROBES: dict[str, tuple[Probe, Setting]] = {
    "logistic": (logistic.score, {"C": PAPER_C}),
    "svc": (svc.score, {"C": 1.0, "gamma": "scale"}),
}
# A probe with nothing to fit has scores of rounding error alone, whose order must not count.
MIN_SPREAD = 1e-5
MAX_SHIFT = 4.0
"""Of a planted direction, in multiples of the real mean difference."""


@dataclass(frozen=True)
class Refitting:
    """A data set on which probes are fitted again after erasure."""

    split: CVSplit
    """With labelled rows only."""
    features: Mapping[int, Features]
    """For each judged fold, all rows at the layer that the other folds chose."""
    seed: int

    def aucs(self, splits: str, eraser: str, probes: Sequence[str]) -> dict[str, FoldedAuc]:
        """Computes each probe's held-out AUC after the eraser, which may be `none`."""
        split, scores = self.split, np.zeros((len(probes), len(self.split.folds)))
        for fold, features in self.features.items():
            test, rng = split.folds == fold, np.random.default_rng([self.seed, fold])
            erasing = fitting = ~test
            if splits == "three_splits":
                erasing = self._half_of(~test, rng)
                fitting = ~test & ~erasing
            if min(len(set(split.correct[rows])) for rows in (erasing, fitting)) < 2:
                continue
            if eraser != "none":
                erase = fit_eraser(eraser, features[erasing], split.correct[erasing], rng)
                features = erase(features)
            for index, name in enumerate(probes):
                probe, setting = PROBES[name]
                training = Training(
                    features[fitting], split.correct[fitting], split.groups[fitting]
                )
                found = probe(training, features[test], [setting])[0]
                scores[index, test] = found if np.ptp(found) > MIN_SPREAD else 0
        return dict(zip(probes, map(split.auc, scores), strict=True))

    def planted(self, draw: int, auc: float) -> "Refitting":
        """Returns the same rows and scatter, with new classes one shift apart, that give `auc`."""
        shuffled = self.split.shuffled([self.seed, draw, 1], self._strata())

        def shifted(size: float) -> Refitting:
            features = {
                fold: plant_direction(states, self.split.correct, shuffled.correct, size)
                for fold, states in self.features.items()
            }
            return Refitting(shuffled, features, self.seed)

        def auc_at(size: float) -> float:
            return shifted(size).aucs("three_splits", "none", ["logistic"])["logistic"].value

        return shifted(size_for_auc(auc_at, auc, MAX_SHIFT))

    def _half_of(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Takes every other group by its share of right answers, so both halves get some."""
        shares = pd.Series(self.split.labels[rows]).groupby(self.split.groups[rows]).mean()
        ordered = shares.iloc[rng.permutation(len(shares))].sort_values(kind="stable")
        return np.isin(self.split.groups, ordered.index[::2])

    def _strata(self) -> np.ndarray:
        """Returns each row's group if it holds both classes, to keep its pairing; else its fold."""
        split = self.split
        mixed = pd.Series(split.labels).groupby(split.groups).transform("nunique") > 1
        return np.where(mixed, split.groups, -1 - split.folds)
