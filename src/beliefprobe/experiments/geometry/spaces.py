"""Held-out rows in the full, the PCA and the PLS space: their mean difference and curvature."""

from collections import defaultdict

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from beliefprobe.experiments.geometry.scope import MAX_PAIRED, Scope, Tables
from beliefprobe.experiments.geometry.sweep import USUAL_SIZE, shuffled_within_folds
from beliefprobe.geometry.curvature import MIN_POINTS, flat_ratio, geodesic_ratio
from beliefprobe.geometry.directions import along_mean_difference
from beliefprobe.geometry.gram import Points, gram_of, without_repeats
from beliefprobe.probes.base import Scaler
from beliefprobe.probes.cv_split import MIN_FOLDS
from beliefprobe.probes.pls_space import fit_pls
from beliefprobe.stats.intervals import columns, columns_with_null, mean_interval

CURVED_SIZE = 8
REDUCED = ("pca", "pls")


def spaces(scope: Scope) -> Tables:
    designs, rng = (scope.design, shuffled_within_folds(scope)), scope.rng()
    scores: dict[str, np.ndarray] = defaultdict(lambda: np.empty((2, len(scope.rows))))
    ratios: dict[str, list[tuple[float, ...]]] = {space: [] for space in REDUCED}
    for fold, test in scope.splits():
        raw = scope.states(scope.chosen[fold])
        standardised = Scaler.fit_in_place(raw[~test]).apply(raw)
        pca = _pca(standardised, test, rng)
        for index, design in enumerate(designs):
            labels = design.correct[~test]
            pls = standardised @ fit_pls(standardised[~test], labels, CURVED_SIZE).rotations.T
            views = {"raw": raw, "standardised": standardised, "pca": pca, "pls": pls}
            for space, points in views.items():
                used = points[:, :USUAL_SIZE] if space in REDUCED else points
                scores[space][index, test] = along_mean_difference(used[~test], labels, used[test])
                if space in REDUCED and design is scope.design:
                    gram = without_repeats(gram_of(points[test][:MAX_PAIRED]))
                    if len(gram) >= MIN_POINTS:
                        ratios[space].append(
                            (*geodesic_ratio(gram), flat_ratio(gram, rng), len(gram))
                        )
    differences = [
        {"space": space}
        | columns_with_null(
            *(design.auc(each).interval() for design, each in zip(designs, both, strict=True))
        )
        | {"n": len(scope.rows)}
        for space, both in scores.items()
    ]
    curvatures = [{"space": space} | _curvature(folds) for space, folds in ratios.items()]
    return {"mean_difference": pd.DataFrame(differences), "curvature": pd.DataFrame(curvatures)}


def _pca(standardised: Points, test: np.ndarray, rng: np.random.Generator) -> Points:
    seed = int(rng.integers(2**32))
    return standardised @ randomized_svd(standardised[~test], CURVED_SIZE, random_state=seed)[2].T


def _curvature(folds: list[tuple[float, ...]]) -> dict[str, object]:
    if len(folds) < MIN_FOLDS:
        return {"status": f"too few examples: {MIN_FOLDS} folds need {MIN_POINTS} distinct states"}
    ratio, joined, flat, rows = np.transpose(folds)
    return (
        columns_with_null(mean_interval(ratio), mean_interval(flat))
        | columns("excess", mean_interval(ratio - flat))
        | {"joined": joined.mean(), "n": round(rows.mean()), "status": "ok"}
    )
