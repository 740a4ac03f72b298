"""Held-out rows in the full, the PCA and the PLS space: their mean difference and curvature."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from beliefprobe.config.paper import PAPER_COMPARISON_K, PAPER_K
from beliefprobe.experiments.geometry.pieces import Pieces
from beliefprobe.experiments.geometry.samples import MAX_PAIRED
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
SPACES = ("raw", "standardised", *REDUCED)


class FoldCurvature(NamedTuple):
    """The geodesic ratio of one fold's rows, and that of a flat Gaussian."""

    ratio: float
    joined: float
    flat: float
    rows: int


def measure_spaces(data: ProbedData) -> Pieces:
    """Scores rows along the difference of means, and measures the reduced spaces' curvature."""
    split, shuffled, rng = data.split, shuffled_within_folds(data), data.rng()
    scores = {space: np.empty(len(data.rows)) for space in SPACES}
    null_scores = {space: np.empty(len(data.rows)) for space in SPACES}
    curvatures: dict[str, list[FoldCurvature]] = {space: [] for space in REDUCED}
    for fold, test in split.test_rows().items():
        raw = data.states(data.layer_of(fold))
        standardised = Scaler.fit_in_place(raw[~test]).apply(raw)
        unsupervised = {
            "raw": raw,
            "standardised": standardised,
            "pca": _pca(standardised, test, rng),
        }
        spaces = unsupervised | {"pls": _pls(standardised, split.correct, test)}
        null_spaces = unsupervised | {"pls": _pls(standardised, shuffled.correct, test)}
        for space in SPACES:
            scores[space][test] = _score(space, spaces[space], split.correct, test)
            null_scores[space][test] = _score(space, null_spaces[space], shuffled.correct, test)
        for space in REDUCED:
            gram = without_repeats(gram_of(spaces[space][test][:MAX_PAIRED]))
            if len(gram) >= MIN_POINTS:
                ratio, joined = geodesic_ratio(gram)
                flat = flat_ratio(gram, rng)
                curvatures[space].append(FoldCurvature(ratio, joined, flat, len(gram)))

    differences = []
    for space in SPACES:
        auc, null = split.auc(scores[space]), shuffled.auc(null_scores[space])
        estimates = columns_with_null(auc.interval(), null.interval())
        differences.append({"space": space, **estimates, "n": len(data.rows)})
    curvature = [{"space": space} | _over_folds(folds) for space, folds in curvatures.items()]
    return {"mean_difference": pd.DataFrame(differences), "curvature": pd.DataFrame(curvature)}


def _pca(standardised: Points, test: np.ndarray, rng: np.random.Generator) -> Points:
    seed = int(rng.integers(2**32))
    _, _, axes = randomized_svd(standardised[~test], PAPER_COMPARISON_K, random_state=seed)
    return standardised @ axes.T


def _pls(standardised: Points, correct: np.ndarray, test: np.ndarray) -> Points:
    fitted = fit_pls(standardised[~test], correct[~test], PAPER_COMPARISON_K)
    return standardised @ fitted.rotations.T


def _score(space: str, points: Points, correct: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Projects the test rows on the difference of the other rows' class means."""
    if space in REDUCED:
        points = points[:, :PAPER_K]
    return along_mean_difference(points[~test], correct[~test], points[test])


def _over_folds(folds: list[FoldCurvature]) -> dict[str, object]:
    if len(folds) < MIN_FOLDS:
        return {"status": f"too few examples: {MIN_FOLDS} folds need {MIN_POINTS} distinct states"}
    ratio, joined, flat, rows = np.transpose(folds)
    return (
        columns_with_null(mean_interval(ratio), mean_interval(flat))
        | columns("excess", mean_interval(ratio - flat))
        | {"joined": joined.mean(), "n": round(rows.mean()), "status": "ok"}
    )
