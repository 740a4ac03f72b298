"""Ridge regression along a path of penalties, and its choice among training folds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float
from sklearn.linear_model import Ridge

from beliefprobe.experiments.finetune.splits import Rows
from beliefprobe.geometry.gram import Points
from beliefprobe.probes.words import count_terms, tfidf

PENALTIES = 10 ** np.arange(0, 6.5, 0.5)
WORD_PENALTIES = np.array([0.1, 0.3, 1, 3, 10, 100])
Predictor = Callable[[Rows, Rows], Float[np.ndarray, "penalty test"]]
"""From training rows and test rows, the predictions at each penalty."""


@dataclass(frozen=True)
class RidgePath:
    """Weights apply to standardised features."""

    centre: Float[np.ndarray, " feature"]
    scale: Float[np.ndarray, " feature"]
    weights: Float[np.ndarray, "penalty feature"]
    intercept: float

    @classmethod
    def fit(cls, points: Points, scores: np.ndarray, penalties: np.ndarray) -> "RidgePath":
        centre, spread = points.mean(0, dtype=float), points.std(0, dtype=float)
        scale = np.where(spread > 1e-6 * np.abs(centre), spread, 1)
        x, y = (points - centre) / scale, scores - scores.mean()
        wide = len(x) < x.shape[1]
        values, axes = np.linalg.eigh(x @ x.T if wide else x.T @ x)
        solved = ((y if wide else y @ x) @ axes / (values + penalties[:, None])) @ axes.T
        return cls(centre, scale, solved @ x if wide else solved, float(scores.mean()))

    def predict(self, points: Points) -> Float[np.ndarray, "penalty row"]:
        return self.weights @ ((points - self.centre) / self.scale).T + self.intercept


def on_points(points: Points, scores: np.ndarray) -> Predictor:
    # Two folds' inner splits share their training rows.
    fitted: dict[bytes, RidgePath] = {}

    def predict(train: Rows, test: Rows) -> np.ndarray:
        if (key := train.tobytes()) not in fitted:
            fitted[key] = RidgePath.fit(points[train], scores[train], PENALTIES)
        return fitted[key].predict(points[test])

    return predict


def on_words(texts: Sequence[str], unit: str, scores: np.ndarray) -> Predictor:
    """Returns ridge regression on the TF-IDF features that the bag-of-words control uses."""
    counts = count_terms(texts, unit).astype(np.float64)

    def predict(train: Rows, test: Rows) -> np.ndarray:
        if (weighted := tfidf(counts, train, test)) is None:
            return np.full((len(WORD_PENALTIES), len(test)), scores[train].mean())
        train_features, test_features = weighted
        targets = np.tile(scores[train, None], len(WORD_PENALTIES))
        return Ridge(WORD_PENALTIES).fit(train_features, targets).predict(test_features).T

    return predict


def inner_errors(
    predict: Predictor, folds: Sequence[tuple[Rows, Rows]], scores: np.ndarray
) -> Float[np.ndarray, " penalty"]:
    """The unweighted mean over folds, as for the figure that is reported."""
    return np.mean([np.square(predict(a, b) - scores[b]).mean(1) for a, b in folds], axis=0)
