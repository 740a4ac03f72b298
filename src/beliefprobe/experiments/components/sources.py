"""Removes each source's mean difference, and measures how well the source can still be told."""

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import recall_score
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from beliefprobe.data.folds import FOLDS
from beliefprobe.experiments.finetune.splits import Rows
from beliefprobe.geometry.gram import Points
from beliefprobe.stats.intervals import columns, cross_validated_interval

# Once the means are equal a linear reader is at chance by algebra, so only the other can object.
READERS = {
    "linear": lambda: RidgeClassifier(100, class_weight="balanced"),
    "neighbours": lambda: KNeighborsClassifier(10, metric="cosine"),
}


def without_sources(states: Points, sources: np.ndarray, fitted_on: Rows | None = None) -> Points:
    """Moves each source's mean onto the mean of all texts."""
    known = slice(None) if fitted_on is None else fitted_on
    train, moved = states[known], states.copy()
    overall = train.mean(0)
    for source in np.unique(sources[known]):
        moved[sources == source] -= train[sources[known] == source].mean(0) - overall
    return moved


def decodability(states: Points, sources: np.ndarray, seed: int) -> pd.DataFrame:
    """Balanced accuracy on texts that had no part in the means. Empty for a single source."""
    names, counts = np.unique(sources, return_counts=True)
    if len(names := names[counts >= 2 * FOLDS]) < 2:
        return pd.DataFrame()
    states, sources = states[kept := np.isin(sources, names)], sources[kept]
    accuracies: dict[tuple[str, str], list[float]] = {}
    for train, test in StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(
        kept[kept], sources
    ):
        for when, points in (
            ("before", states),
            ("after", without_sources(states, sources, train)),
        ):
            for reader, make in READERS.items():
                model = make_pipeline(StandardScaler(), make()).fit(points[train], sources[train])
                accuracy = recall_score(sources[test], model.predict(points[test]), average="macro")
                accuracies.setdefault((reader, when), []).append(accuracy)
    rows = [
        {"reader": reader, "removal": when} | columns("accuracy", cross_validated_interval(values))
        for (reader, when), values in accuracies.items()
    ]
    return pd.DataFrame(rows).assign(chance=1 / len(names))
