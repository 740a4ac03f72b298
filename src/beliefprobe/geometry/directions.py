"""Class means, the score that their difference gives, and angles."""

import numpy as np
from jaxtyping import Bool, Float

from beliefprobe.geometry.gram import Points

Labels = Bool[np.ndarray, " row"]


def centroids(points: Points, labels: Labels) -> Float[np.ndarray, "2 feature"]:
    """Returns the mean of the wrong rows, then that of the correct ones."""
    return np.array([points[labels == side].mean(0, dtype=np.float64) for side in (0, 1)])


def mean_difference(points: Points, labels: Labels) -> Float[np.ndarray, " feature"]:
    """Returns the mean of the correct rows minus that of the wrong ones."""
    wrong, correct = centroids(points, labels)
    return correct - wrong


def along_mean_difference(train: Points, labels: Labels, test: Points) -> np.ndarray:
    """Scores test rows along the training classes' mean difference, from its midpoint."""
    wrong, correct = centroids(train, labels)
    return (test - (wrong + correct) / 2) @ (correct - wrong)


def cosines(
    first: Float[np.ndarray, "*batch one feature"],
    second: Float[np.ndarray, "*batch other feature"],
) -> Float[np.ndarray, "*batch one other"]:
    """Computes the cosine of every pair of vectors. It is zero for a vector of no length."""
    return _unit(first) @ _unit(second).swapaxes(-1, -2)


def _unit(vectors: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)
