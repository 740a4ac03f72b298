"""Removes each source's mean difference, and measures how well the source can still be told."""

from collections import defaultdict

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

MIN_TEXTS_PER_SOURCE = 2 * FOLDS
# Once the means are equal the linear one is at chance by algebra, so only the other can object.
CLASSIFIERS = {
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


def source_decodability(states: Points, sources: np.ndarray, seed: int) -> pd.DataFrame:
    """Measures how well the source is told before and after `without_sources`.

    The tested texts have no part in the means. The table is empty for a single source.
    """
    names, counts = np.unique(sources, return_counts=True)
    names = names[counts >= MIN_TEXTS_PER_SOURCE]
    if len(names) < 2:
        return pd.DataFrame()
    is_kept = np.isin(sources, names)
    states, sources = states[is_kept], sources[is_kept]
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=seed)
    accuracies = defaultdict(list)
    for train, test in folds.split(states, sources):
        versions = {"before": states, "after": without_sources(states, sources, train)}
        for removal, points in versions.items():
            for name, classifier in CLASSIFIERS.items():
                model = make_pipeline(StandardScaler(), classifier())
                predicted = model.fit(points[train], sources[train]).predict(points[test])
                accuracy = recall_score(sources[test], predicted, average="macro")
                accuracies[name, removal].append(accuracy)
    rows = [
        {"reader": name, "removal": removal}
        | columns("accuracy", cross_validated_interval(by_fold))
        for (name, removal), by_fold in accuracies.items()
    ]
    return pd.DataFrame(rows).assign(chance=1 / len(names))
