"""The paper's six classifiers, each in the 8-D PLS space of the training rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import nnls
from sklearn.neighbors import NearestNeighbors

from beliefprobe.config.paper import PAPER_C, PAPER_COMPARISON_K
from beliefprobe.probes import svc
from beliefprobe.probes.base import Scaler, Scores, Setting, Training
from beliefprobe.probes.newton import FeatureSpace, minimise
from beliefprobe.probes.pls_space import fit_pls

NEIGHBOURS = 10
Classifier = Callable[[Training, np.ndarray], np.ndarray]


def score(training: Training, test: np.ndarray, settings: Sequence[Setting]) -> Scores:
    """Scores the test rows with the classifier that each setting names as its `method`."""
    scaler = Scaler.fit_in_place(training.features)
    pls = fit_pls(training.features, training.labels, PAPER_COMPARISON_K)
    if not len(pls.rotations):
        return np.zeros((len(settings), len(test)))
    points = scaler.apply(test) @ pls.rotations.T
    scores = []
    for setting in settings:
        # A copy each, since a classifier may scale its training rows in place.
        projected = replace(training, features=pls.coordinates.T.copy())
        scores.append(CLASSIFIERS[setting["method"]](projected, points))
    return np.array(scores)


def _logistic(training: Training, test: np.ndarray) -> np.ndarray:
    solution = minimise(FeatureSpace(training.features), training.labels, PAPER_C)
    return test @ solution[:-1] + solution[-1]


def _nearer(distance: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Classifier:
    """Makes a classifier of the distance to the wrong class, less that to the correct one."""
    return lambda training, test: (
        distance(training.features[~training.labels], test)
        - distance(training.features[training.labels], test)
    )


def _to_centroid(members: np.ndarray, test: np.ndarray) -> np.ndarray:
    return np.square(test - members.mean(0)).sum(1)


def _mahalanobis(members: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Squares the distance under the class's covariance. A shared one would be a linear rule."""
    precision = np.linalg.pinv(np.atleast_2d(np.cov(members.T, bias=True)), hermitian=True)
    offsets = test - members.mean(0)
    return np.einsum("ri,ij,rj->r", offsets, precision, offsets)


def distance_to_hull(members: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Computes each test row's distance to the convex hull of `members`.

    Non-negative weights whose sum is only pulled towards 1 are, rescaled, the exact ones.
    """
    size = np.abs(members).max() or 1.0
    # An equation for each dimension, and a last one for the sum of the weights.
    system = np.ones((test.shape[1] + 1, len(members)))
    target = np.append(np.zeros(test.shape[1]), 1)
    distances = np.empty(len(test))
    for row, point in enumerate(test):
        system[:-1] = (members - point).T / size
        weights = nnls(system, target)[0]
        distances[row] = np.linalg.norm(system[:-1] @ weights) / weights.sum()
    # Points inside a hull tie, and rounding must not rank them.
    return size * distances.round(9)


def _neighbours(training: Training, test: np.ndarray) -> np.ndarray:
    index = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(training.labels)))
    nearest = index.fit(training.features).kneighbors(test, return_distance=False)
    return training.labels[nearest].mean(1)


CLASSIFIERS: dict[str, Classifier] = {
    "logistic": _logistic,
    "centroid": _nearer(_to_centroid),
    "mahalanobis": _nearer(_mahalanobis),
    "nearest_neighbours": _neighbours,
    "rbf_svm": lambda training, test: svc.score(training, test, [{"gamma": "scale", "C": 1.0}])[0],
    "convex_hull": _nearer(distance_to_hull),
}
PROBE: list[Setting] = [{"method": "logistic"}]
"""What every baseline is compared with."""
