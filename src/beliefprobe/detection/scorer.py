"""A fitted detector as plain arrays: activations in, the probability of being correct out."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float
from scipy.special import expit

from beliefprobe.probes.base import Scaler

View = tuple[str, int]
"""A position and a layer."""
TINY = 1e-12


@dataclass(frozen=True)
class Scorer:
    """A calibrated kernel classifier on the states of a few views."""

    views: list[View]
    scaler: Scaler
    gamma: float
    """Of the RBF kernel. With 0 the kernel is linear, and `support` is the one weight vector."""
    support: Float[np.ndarray, "support feature"]
    """Standardised, with the views side by side."""
    weights: Float[np.ndarray, " support"]
    """They include the calibration's slope."""
    bias: float

    def __call__(self, states: Float[np.ndarray, "row view hidden"]) -> Float[np.ndarray, " row"]:
        features = self.scaler.apply(states.reshape(len(states), -1))
        if self.gamma:
            kernel = rbf_of_cosines(unit_rows(features) @ self.support.T, self.gamma)
        else:
            kernel = features @ self.support.T
        return expit(kernel.astype(np.float64) @ self.weights + self.bias)


def unit_rows(features: np.ndarray) -> np.ndarray:
    """Scales each row to length 1."""
    return features / np.linalg.norm(features, axis=1, keepdims=True).clip(TINY)


def rbf_of_cosines(cosines: np.ndarray, gamma: float) -> np.ndarray:
    """Computes the RBF kernel between rows of length 1, from their cosines.

    At one length, a mean over few tokens is no outlier by its size.
    """
    return np.exp(2 * gamma * (cosines - 1))
