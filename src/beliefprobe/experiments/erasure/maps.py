"""Affine maps that remove one direction from activations."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float

from beliefprobe.experiments.steering.directions import Vector
from beliefprobe.geometry.directions import mean_difference
from beliefprobe.probes.base import Scaler

Features = Float[np.ndarray, "row hidden"]
LEARNED = ("pls", "leace")
"""The erasers that are fitted to the labels."""
# concept-erasure's `svd_tol`: a smaller whitened covariance with the label is left alone.
MIN_WHITENED_COVARIANCE = 0.01


@dataclass(frozen=True)
class Eraser:
    """The affine map from x to x - ((x - centre) · reader) vector."""

    vector: Vector
    reader: Vector
    centre: Vector

    def __call__(self, features: Features) -> Features:
        return features - np.outer((features - self.centre) @ self.reader, self.vector)


def fit_eraser(
    kind: str, features: Features, correct: Bool[np.ndarray, " row"], rng: np.random.Generator
) -> Eraser:
    """Fits a `pls`, `leace` or `random` eraser.

    `pls` and `random` project orthogonally in standardised space, where the top PLS direction is
    the difference of the class means. `leace` removes the same difference obliquely, which moves
    the activations least.
    """
    standard = features.astype(float)
    scaler = Scaler.fit_in_place(standard)
    varies = np.isfinite(scaler.scale)
    deviation = np.where(varies, scaler.scale, 0)
    if kind == "leace":
        return _fit_leace(standard * deviation, correct, scaler.mean)
    if kind == "random":
        vector = varies * rng.normal(size=len(varies))
    else:
        vector = mean_difference(standard, correct)
    reader = vector / (vector @ vector or np.inf)
    return Eraser(vector * deviation, reader / scaler.scale, scaler.mean)


def _fit_leace(centred: Features, correct: Bool[np.ndarray, " row"], mean: Vector) -> Eraser:
    """Fits LEACE (Belrose et al., arXiv:2306.03819) as concept-erasure does with its defaults.

    One label needs one linear solve, where the library decomposes the whole covariance C. Its
    trace constraint always holds: the map lowers the trace of C by |v|² / (v · C⁻¹v).
    """
    with_label = (correct - correct.mean()) @ centred / (len(centred) - 1)
    reader = _solve_shrunk_covariance(centred, with_label) if with_label.any() else with_label
    whitened_square = reader @ with_label
    if whitened_square <= MIN_WHITENED_COVARIANCE**2:
        return Eraser(np.zeros_like(mean), np.zeros_like(mean), mean)
    return Eraser(with_label, reader / whitened_square, mean)


def _solve_shrunk_covariance(centred: Features, vector: Vector) -> Vector:
    """Returns C⁻¹ `vector`, where C has the optimal linear shrinkage of arXiv:1308.2608."""
    rows, width = centred.shape
    # Both products have the same nonzero eigenvalues, so the smaller one serves.
    moments = (centred.T @ centred if rows >= width else centred @ centred.T) / rows
    trace = moments.trace()
    shrinkage = trace**2 / rows / (np.square(moments).sum() - trace**2 / width)
    ridge = shrinkage * trace / width
    shrunk = (1 - shrinkage) * moments + ridge * np.eye(len(moments))
    if rows >= width:
        return np.linalg.solve(shrunk, vector)
    # Woodbury's identity.
    in_span = np.linalg.solve(shrunk, centred @ vector) @ centred
    return (vector - (1 - shrinkage) / rows * in_span) / ridge
