"""Out-of-fold predictions, and whether they follow the scores."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from beliefprobe.experiments.finetune.specs import ALL_TEXTS
from beliefprobe.experiments.finetune.splits import Split
from beliefprobe.stats.intervals import CRITICAL_Z, UNKNOWN, Estimate, nadeau_bengio_factor

# Fisher's z of a perfect correlation is infinite.
MAX_CORRELATION = 0.9999


def out_of_fold_predictions(
    fits: pd.DataFrame, splits: Mapping[str, Split], rows: int
) -> np.ndarray:
    """Gathers one method's prediction for each row, from its fit for each split."""
    predictions = np.full(rows, np.nan)
    for name, held_out in zip(fits.split, fits.predictions, strict=True):
        if name != ALL_TEXTS:
            predictions[splits[name].test] = held_out
    return predictions


def within_source_correlation(examples: pd.DataFrame, predictions: np.ndarray) -> Estimate:
    """Estimates the correlation of predictions with scores, by pooling Fisher's z.

    It is taken within each fold and source, so that a gap between sources counts for nothing.
    """
    known = examples.assign(prediction=predictions).dropna(subset=["score", "prediction"])
    z_values, weights = [], []
    for _, texts in known.groupby(["fold", "source"]):
        groups = texts.group.nunique()
        independent = groups if groups > 1 else texts.prompt.nunique()
        if independent > 3 and texts.score.nunique() > 1 and texts.prediction.nunique() > 1:
            correlation = texts.score.corr(texts.prediction)
            z_values.append(np.arctanh(np.clip(correlation, -MAX_CORRELATION, MAX_CORRELATION)))
            weights.append(independent - 3)
    if not z_values:
        return UNKNOWN
    z = np.average(z_values, weights=weights)
    half_width = CRITICAL_Z * np.sqrt(nadeau_bengio_factor(known.fold.nunique()) / sum(weights))
    return Estimate(z, z - half_width, z + half_width).transformed(np.tanh)
