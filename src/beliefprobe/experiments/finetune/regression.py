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
    """Ridge regressions at several penalties, whose weights apply to standardised features."""

    centre: Float[np.ndarray, " feature"]
    scale: Float[np.ndarray, " feature"]
    weights: Float[np.ndarray, "penalty feature"]
    intercept: float

    @classmethod
    def fit(cls, points: Points, scores: np.ndarray, penalties: np.ndarray) -> "RidgePath":
        """Solves for all penalties with one eigendecomposition, of the smaller Gram matrix."""
        centre, spread = points.mean(0, dtype=float), points.std(0, dtype=float)
        scale = np.where(spread > 1e-6 * np.abs(centre), spread, 1)
        x, y = (points - centre) / scale, scores - scores.mean()
        if len(x) < x.shape[1]:
            weights = _solve_penalised(x @ x.T, y, penalties) @ x
        else:
            weights = _solve_penalised(x.T @ x, y @ x, penalties)
        return cls(centre, scale, weights, float(scores.mean()))

    def predict(self, points: Points) -> Float[np.ndarray, "penalty row"]:
        """Predicts each point's score at each penalty."""
        return self.weights @ ((points - self.centre) / self.scale).T + self.intercept


def ridge_on_points(points: Points, scores: np.ndarray) -> Predictor:
    """Returns ridge regression on standardised points, at each of `PENALTIES`."""
    # Two folds' inner splits share their training rows.
    fitted: dict[bytes, RidgePath] = {}

    def predict(train: Rows, test: Rows) -> np.ndarray:
        if (key := train.tobytes()) not in fitted:
            fitted[key] = RidgePath.fit(points[train], scores[train], PENALTIES)
        return fitted[key].predict(points[test])

    return predict


def ridge_on_words(texts: Sequence[str], unit: str, scores: np.ndarray) -> Predictor:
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
    """Computes each penalty's MSE as the unweighted mean over folds, like the reported one."""
    by_fold = [np.square(predict(train, test) - scores[test]).mean(1) for train, test in folds]
    return np.mean(by_fold, axis=0)


def _solve_penalised(gram: np.ndarray, target: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """Solves (gram + penalty * I) x = target, giving a row for each penalty."""
    eigenvalues, eigenvectors = np.linalg.eigh(gram)
    return (target @ eigenvectors / (eigenvalues + penalties[:, None])) @ eigenvectors.T
