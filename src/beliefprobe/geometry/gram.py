"""Inner products between rows. Estimators start from these, so that width is paid for once."""

import numpy as np
from jaxtyping import Float, Int

Points = Float[np.ndarray, "row feature"]
Square = Float[np.ndarray, "row row"]
# Of the mean squared distance. Equal texts in different batches differ by less than this.
ROUNDING = 1e-9


def gram_of(points: Points) -> Square:
    """Computes the centred points' Gram matrix: all zero if they differ by rounding alone."""
    mean = points.mean(0, dtype=np.float64)
    centred = points - mean
    gram = centred @ centred.T
    return gram * (gram.trace() > 1e-11 * len(points) * (mean @ mean))


def squared_distances(gram: Square) -> Square:
    """Computes the squared Euclidean distance between every two points."""
    norms = gram.diagonal()
    return np.maximum(norms[:, None] + norms - 2 * gram, 0)


def without_repeats(gram: Square) -> Square:
    """Keeps the first of each set of equal points."""
    distances = squared_distances(gram)
    first = ~np.tril(distances <= ROUNDING * distances.mean(), -1).any(1)
    return gram if first.all() else gram[np.ix_(first, first)]


def random_rotation(rows: int, rng: np.random.Generator) -> Square:
    """Draws a rotation that mixes the rows, and keeps their mean and covariance exactly."""
    frames = rng.standard_normal((2, rows, rows))
    frames[:, :, 0] = 1
    axes, triangles = np.linalg.qr(frames)
    first, second = axes * np.sign(triangles.diagonal(axis1=1, axis2=2))[:, None]
    return first @ second.T


def gaussian_twin(gram: Square, rotation: Square) -> Square:
    """Returns the Gram matrix of a Gaussian sample of the same size and sample covariance.

    A fresh draw from that covariance would add its own sampling error, and so seem to have fewer
    dimensions than Gaussian data do.
    """
    return rotation @ gram @ rotation.T


def nearest(
    squared: Square, count: int
) -> tuple[Int[np.ndarray, "row count"], Float[np.ndarray, "row count"]]:
    """Finds each point's nearest others and their distances, the closest first."""
    others = squared.copy()
    np.fill_diagonal(others, np.inf)
    neighbours = others.argpartition(count - 1)[:, :count]
    order = np.take_along_axis(others, neighbours, 1).argsort()
    neighbours = np.take_along_axis(neighbours, order, 1)
    return neighbours, np.sqrt(np.take_along_axis(others, neighbours, 1))
