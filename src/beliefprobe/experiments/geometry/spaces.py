"""Held-out rows in the full, the PCA and the PLS space: their mean difference and curvature."""

from collections import defaultdict

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from beliefprobe.config.paper import PAPER_COMPARISON_K, PAPER_K
from beliefprobe.experiments.geometry.samples import MAX_PAIRED, Tables
from beliefprobe.experiments.geometry.sweep import shuffled_within_folds
from beliefprobe.geometry.curvature import MIN_POINTS, flat_ratio, geodesic_ratio
from beliefprobe.geometry.directions import along_mean_difference
from beliefprobe.geometry.gram import Points, gram_of, without_repeats
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.probes.base import Scaler
from beliefprobe.probes.cv_split import MIN_FOLDS
from beliefprobe.probes.pls_space import fit_pls
from beliefprobe.stats.intervals import columns, columns_with_null, mean_interval

REDUCED = ("pca", "pls")


def spaces(data: ProbedData) -> Tables:
    splits, rng = (data.split, shuffled_within_folds(data)), data.rng()
    scores: dict[str, np.ndarray] = defaultdict(lambda: np.empty((2, len(data.rows))))
    ratios: dict[str, list[tuple[float, ...]]] = {space: [] for space in REDUCED}
    for fold, test in data.split.test_rows().items():
        raw = data.states(data.layer_of(fold))
        standardised = Scaler.fit_in_place(raw[~test]).apply(raw)
        pca = _pca(standardised, test, rng)
        for index, split in enumerate(splits):
            labels = split.correct[~test]
            pls = (
                standardised @ fit_pls(standardised[~test], labels, PAPER_COMPARISON_K).rotations.T
            )
            views = {"raw": raw, "standardised": standardised, "pca": pca, "pls": pls}
            for space, points in views.items():
                used = points[:, :PAPER_K] if space in REDUCED else points
                scores[space][index, test] = along_mean_difference(used[~test], labels, used[test])
                if space in REDUCED and split is data.split:
                    gram = without_repeats(gram_of(points[test][:MAX_PAIRED]))
                    if len(gram) >= MIN_POINTS:
                        ratios[space].append(
                            (*geodesic_ratio(gram), flat_ratio(gram, rng), len(gram))
                        )
    differences = [
        {"space": space}
        | columns_with_null(
            *(split.auc(each).interval() for split, each in zip(splits, both, strict=True))
        )
        | {"n": len(data.rows)}
        for space, both in scores.items()
    ]
    curvatures = [{"space": space} | _curvature(folds) for space, folds in ratios.items()]
    return {"mean_difference": pd.DataFrame(differences), "curvature": pd.DataFrame(curvatures)}


def _pca(standardised: Points, test: np.ndarray, rng: np.random.Generator) -> Points:
    seed = int(rng.integers(2**32))
    return (
        standardised
        @ randomized_svd(standardised[~test], PAPER_COMPARISON_K, random_state=seed)[2].T
    )


def _curvature(folds: list[tuple[float, ...]]) -> dict[str, object]:
    if len(folds) < MIN_FOLDS:
        return {"status": f"too few examples: {MIN_FOLDS} folds need {MIN_POINTS} distinct states"}
    ratio, joined, flat, rows = np.transpose(folds)
    return (
        columns_with_null(mean_interval(ratio), mean_interval(flat))
        | columns("excess", mean_interval(ratio - flat))
        | {"joined": joined.mean(), "n": round(rows.mean()), "status": "ok"}
    )
