"""Erases, refits and tests on separate rows; and makes look-alike data with one direction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from beliefprobe.experiments.erasure.maps import Features, fit_eraser
from beliefprobe.experiments.steering.directions import mean_difference
from beliefprobe.probes import logistic, svc
from beliefprobe.probes.base import Probe, Setting, Training
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.stats.auc import FoldedAuc

PROBES: dict[str, tuple[Probe, Setting]] = {
    "logistic": (logistic.score, {"C": 0.1}),
    "svc": (svc.score, {"C": 1.0, "gamma": "scale"}),
}
# A probe with nothing to fit has scores of rounding error alone, whose order must not count.
MIN_SPREAD = 1e-5
LARGEST_SHIFT, HALVINGS = 4.0, 7


@dataclass(frozen=True)
class Refitting:
    design: CVSplit
    """With labelled rows only."""
    features: Mapping[int, Features]
    """For each judged fold, all rows at the layer that the other folds chose."""
    seed: int

    def aucs(self, splits: str, eraser: str, probes: Sequence[str]) -> dict[str, FoldedAuc]:
        design, scores = self.design, np.zeros((len(probes), len(self.design.folds)))
        for fold, features in self.features.items():
            test, rng = design.folds == fold, np.random.default_rng([self.seed, fold])
            erasing = fitting = ~test
            if splits == "three_splits":
                erasing = self._half_of(~test, rng)
                fitting = ~test & ~erasing
            if min(len(set(design.correct[rows])) for rows in (erasing, fitting)) < 2:
                continue
            if eraser != "none":
                erase = fit_eraser(eraser, features[erasing], design.correct[erasing], rng)
                features = erase(features)
            for index, name in enumerate(probes):
                probe, setting = PROBES[name]
                training = Training(
                    features[fitting], design.correct[fitting], design.groups[fitting]
                )
                found = probe(training, features[test], [setting])[0]
                scores[index, test] = found if np.ptp(found) > MIN_SPREAD else 0
        return dict(zip(probes, map(design.auc, scores), strict=True))

    def planted(self, draw: int, auc: float) -> "Refitting":
        """The same rows and scatter, with classes that differ by one shift, sized to give `auc`."""
        correct, labels = self.design.correct, self._shuffled_labels(draw)
        design = replace(self.design, labels=labels)

        def shifted(size: float) -> Refitting:
            moves = (size * labels - correct).astype(np.float32)[:, None]
            features = {
                fold: each + moves * mean_difference(each, correct).astype(np.float32)
                for fold, each in self.features.items()
            }
            return Refitting(design, features, self.seed)

        low, high = 0.0, LARGEST_SHIFT
        for _ in range(HALVINGS):
            middle = (low + high) / 2
            reached = shifted(middle).aucs("three_splits", "none", ["logistic"])["logistic"].value
            low, high = (middle, high) if reached < auc else (low, middle)
        return shifted((low + high) / 2)

    def _half_of(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Every other group in order of their share of correct rows, so both halves get some."""
        shares = pd.Series(self.design.labels[rows]).groupby(self.design.groups[rows]).mean()
        ordered = shares.iloc[rng.permutation(len(shares))].sort_values(kind="stable")
        return np.isin(self.design.groups, ordered.index[::2])

    def _shuffled_labels(self, draw: int) -> np.ndarray:
        """Within a group that holds both classes, to keep its pairing; otherwise within a fold."""
        design, rng = self.design, np.random.default_rng([self.seed, draw, 1])
        labels = pd.Series(design.labels)
        mixed = labels.groupby(design.groups).transform("nunique") > 1
        strata = np.where(mixed, design.groups, -1 - design.folds)
        return labels.groupby(strata).transform(lambda own: rng.permutation(own.array)).to_numpy()
