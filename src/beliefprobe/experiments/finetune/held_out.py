"""Out-of-fold predictions, and whether they follow the scores."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from beliefprobe.experiments.finetune.splits import WHOLE, Split
from beliefprobe.stats.intervals import (
    CRITICAL_Z,
    UNKNOWN,
    Estimate,
    nadeau_bengio_factor,
)


def gathered(fits: pd.DataFrame, splits: Mapping[str, Split], rows: int) -> np.ndarray:
    """One method's prediction for each row, from its fit for each split."""
    predictions = np.full(rows, np.nan)
    for name, own in zip(fits.split, fits.predictions, strict=True):
        if name != WHOLE:
            predictions[splits[name].test] = own
    return predictions


def correlation(examples: pd.DataFrame, predictions: np.ndarray) -> Estimate:
    """Within each fold and source, so that a difference between sources counts for nothing."""
    known = examples.assign(prediction=predictions).dropna(subset=["score", "prediction"])
    values, weights = [], []
    for _, own in known.groupby(["fold", "source"]):
        independent = own.group.nunique() if own.group.nunique() > 1 else own.prompt.nunique()
        if independent > 3 and own.score.nunique() > 1 and own.prediction.nunique() > 1:
            values.append(np.arctanh(np.clip(own.score.corr(own.prediction), -0.9999, 0.9999)))
            weights.append(independent - 3)
    if not values:
        return UNKNOWN
    centre = np.average(values, weights=weights)
    reach = CRITICAL_Z * np.sqrt(nadeau_bengio_factor(known.fold.nunique()) / sum(weights))
    return Estimate(centre, centre - reach, centre + reach).transformed(np.tanh)
