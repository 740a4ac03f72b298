"""Affine maps that remove one direction from activations."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float
from sklearn.covariance import ledoit_wolf_shrinkage

from beliefprobe.experiments.steering.directions import Vector, mean_difference
from beliefprobe.probes.base import Scaler

Features = Float[np.ndarray, "row hidden"]
LEARNED = ("pls", "leace")


@dataclass(frozen=True)
class Eraser:
    """x becomes x - ((x - centre) · reader) vector."""

    vector: Vector
    reader: Vector
    centre: Vector

    def __call__(self, features: Features) -> Features:
        return features - np.outer((features - self.centre) @ self.reader, self.vector)


def fit_eraser(
    kind: str, features: Features, correct: Bool[np.ndarray, " row"], rng: np.random.Generator
) -> Eraser:
    """In standardised space, where the top PLS direction is the difference of the class means.

    `pls` and `random` project orthogonally there. `leace` removes the same difference obliquely,
    which moves the activations least.
    """
    standard = features.astype(float)
    scaler = Scaler.fit_in_place(standard)
    varies = np.isfinite(scaler.scale)
    if kind == "random":
        vector = varies * rng.normal(size=len(varies))
    else:
        vector = mean_difference(standard, correct)
    reader = _precision_times(vector, standard) if kind == "leace" else vector
    reader = reader / (reader @ vector or np.inf)
    return Eraser(vector * np.where(varies, scaler.scale, 0), reader / scaler.scale, scaler.mean)


def _precision_times(vector: Vector, centred: Features) -> Vector:
    """The covariance is shrunk, as there are often fewer rows than dimensions."""
    rows, width = centred.shape
    if not vector.any():
        return vector
    shrinkage = max(1e-6, ledoit_wolf_shrinkage(centred, assume_centered=True))
    ridge, weight = shrinkage * np.square(centred).mean(), (1 - shrinkage) / rows
    if rows >= width:
        return np.linalg.solve(weight * centred.T @ centred + ridge * np.eye(width), vector)
    gram = weight * centred @ centred.T + ridge * np.eye(rows)
    return (vector - weight * np.linalg.solve(gram, centred @ vector) @ centred) / ridge
