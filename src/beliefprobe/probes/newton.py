"""L2 logistic regression by Newton's method, among features or among rows, whichever are fewer.

The objective is scikit-learn's: the summed log loss plus |w|² / 2C, with a free intercept.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import dtrsv
from scipy.special import expit

Vector = NDArray[np.float64]
TOLERANCE = 1e-3
"""On the last change of any training logit."""
MOST_STEPS = 200
# A factor is kept for as long as each step is at most this share of the one before.
CONTRACTION = 0.3


def _solve(lower: NDArray, vector: Vector) -> Vector:
    return dtrsv(lower.T, dtrsv(lower.T, vector, trans=1))


class FeatureSpace:
    """Coefficients are the weights, then the intercept."""

    def __init__(self, features: NDArray) -> None:
        self.features, self.size = features, features.shape[1] + 1

    def curve(self, curvature: Vector) -> None:
        roots = np.sqrt(curvature).astype(self.features.dtype)
        scaled = np.empty((len(roots), self.size), self.features.dtype)
        np.multiply(self.features, roots[:, None], out=scaled[:, :-1])
        scaled[:, -1] = roots
        self.hessian = (scaled.T @ scaled).astype(np.float64)

    def factor(self, penalty: float) -> None:
        # The floor outweighs the rounding of a float32 Hessian, and does not move the optimum.
        ridge = np.full(self.size, penalty)
        ridge[-1] = 0
        floor = np.finfo(self.features.dtype).eps * self.hessian.trace() / 8
        self.penalty = penalty
        self.lower = np.linalg.cholesky(self.hessian + np.diag(np.maximum(ridge, floor)))

    def step(self, residuals: Vector, coefficients: Vector) -> Vector:
        pull = residuals.astype(self.features.dtype) @ self.features
        descent = np.append(pull - self.penalty * coefficients[:-1], residuals.sum())
        return _solve(self.lower, descent)

    def logits(self, coefficients: Vector) -> Vector:
        return self.features @ coefficients[:-1].astype(self.features.dtype) + coefficients[-1]

    def weight_product(self, first: Vector, second: Vector, second_logits: Vector) -> float:
        return float(first[:-1] @ second[:-1])

    def weights(self, coefficients: NDArray) -> NDArray:
        return coefficients[..., :-1]


class RowSpace:
    """Coefficients mix the rows into the weights, so that only the Gram matrix is needed."""

    def __init__(self, features: NDArray) -> None:
        self.features, self.size = features.astype(np.float64), len(features) + 1
        self.gram = self.features @ self.features.T

    def curve(self, curvature: Vector) -> None:
        self.curvature = curvature

    def factor(self, penalty: float) -> None:
        system = self.gram.copy()
        system.flat[:: len(system) + 1] += penalty / self.curvature
        self.penalty, self.lower = penalty, np.linalg.cholesky(system)
        self.per_intercept = _solve(self.lower, np.ones(len(system)))

    def step(self, residuals: Vector, coefficients: Vector) -> Vector:
        mix = coefficients[:-1]
        free = _solve(self.lower, (residuals - self.penalty * mix) / self.curvature)
        # A free intercept makes the mix sum to zero.
        intercept = (free.sum() + mix.sum()) / self.per_intercept.sum()
        return np.append(free - intercept * self.per_intercept, intercept)

    def logits(self, coefficients: Vector) -> Vector:
        return self.gram @ coefficients[:-1] + coefficients[-1]

    def weight_product(self, first: Vector, second: Vector, second_logits: Vector) -> float:
        return float(first[:-1] @ (second_logits - second[-1]))

    def weights(self, coefficients: NDArray) -> NDArray:
        return coefficients[..., :-1] @ self.features


Space = FeatureSpace | RowSpace


def smaller_space(features: NDArray) -> Space:
    # A step among rows needs no new Hessian, so it is the cheaper one a little past square.
    rows, width = features.shape
    return RowSpace(features) if rows < 1.5 * width else FeatureSpace(features)


def minimise(
    space: Space, labels: NDArray[np.bool_], strength: float, start: Vector | None = None
) -> Vector:
    """The coefficients for C = `strength`. `start` may come from an earlier call on `space`."""
    penalty, signs = 1 / strength, np.where(labels, 1.0, -1.0)
    coefficients = np.zeros(space.size) if start is None else start
    logits = space.logits(coefficients)

    def objective(trial: Vector, trial_logits: Vector) -> float:
        loss = np.logaddexp(0, -signs * trial_logits).sum()
        return loss + penalty / 2 * space.weight_product(trial, trial, trial_logits)

    value, previous, stale = objective(coefficients, logits), np.inf, True
    for _ in range(MOST_STEPS):
        probabilities = expit(logits)
        if stale:
            space.curve(np.maximum(probabilities * (1 - probabilities), 1e-12))
            space.factor(penalty)
        step = space.step(labels - probabilities, coefficients)
        change = space.logits(step)
        size = np.abs(change).max()
        if size < TOLERANCE:
            return coefficients + step
        length, reached = 1.0, objective(coefficients + step, logits + change)
        while reached > value and length * size > TOLERANCE:
            length /= 2
            reached = objective(coefficients + length * step, logits + length * change)
        if reached > value and stale:
            # Even a short step along a fresh direction gains nothing above rounding.
            return coefficients
        coefficients, logits, value = (
            coefficients + length * step,
            logits + length * change,
            reached,
        )
        stale, previous = size > CONTRACTION * previous or size > 1 or length < 1, size
    raise ArithmeticError(f"Logistic regression did not converge at C = {strength}.")
