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
MAX_STEPS = 1000


def _solve(lower: NDArray, vector: Vector) -> Vector:
    return dtrsv(lower.T, dtrsv(lower.T, vector, trans=1))


class FeatureSpace:
    """The problem among features: its coefficients are the weights, then the intercept."""

    SIZE_PER_STEP = 30
    """A new factor costs about as much as size / this many steps."""

    def __init__(self, features: NDArray) -> None:
        self.features, self.size = features, features.shape[1] + 1
        self.age = self.size

    def factor(self, curvature: Vector, penalty: float) -> None:
        """Factors the Hessian at these row curvatures."""
        roots = np.sqrt(curvature).astype(self.features.dtype)
        scaled = np.empty((len(roots), self.size), self.features.dtype)
        np.multiply(self.features, roots[:, None], out=scaled[:, :-1])
        scaled[:, -1] = roots
        hessian = (scaled.T @ scaled).astype(np.float64)
        # The floor outweighs the rounding of a float32 Hessian, and does not move the optimum.
        ridge = np.full(self.size, penalty)
        ridge[-1] = 0
        floor = np.finfo(self.features.dtype).eps * hessian.trace() / 8
        self.penalty = penalty
        self.lower = np.linalg.cholesky(hessian + np.diag(np.maximum(ridge, floor)))

    def step(self, residuals: Vector, coefficients: Vector) -> Vector:
        """Returns Newton's step under the last factored Hessian."""
        pull = residuals.astype(self.features.dtype) @ self.features
        descent = np.append(pull - self.penalty * coefficients[:-1], residuals.sum())
        return _solve(self.lower, descent)

    def logits(self, coefficients: Vector) -> Vector:
        """Returns the training rows' logits."""
        return self.features @ coefficients[:-1].astype(self.features.dtype) + coefficients[-1]

    def weight_product(self, first: Vector, second: Vector, second_logits: Vector) -> float:
        """Returns the inner product of two solutions' weights."""
        return float(first[:-1] @ second[:-1])

    def weights(self, coefficients: NDArray) -> NDArray:
        """Returns the features' weights, without the intercept."""
        return coefficients[..., :-1]


class RowSpace:
    """The problem among rows, which needs only their Gram matrix.

    Its coefficients mix the rows into the weights; the last is the intercept.
    """

    SIZE_PER_STEP = 60

    def __init__(self, features: NDArray) -> None:
        self.features, self.size = features.astype(np.float64), len(features) + 1
        self.gram = self.features @ self.features.T
        self.age = self.size

    def factor(self, curvature: Vector, penalty: float) -> None:
        """Factors the Newton system at these row curvatures."""
        self.curvature = curvature
        system = self.gram.copy()
        system.flat[:: len(system) + 1] += penalty / self.curvature
        self.penalty, self.lower = penalty, np.linalg.cholesky(system)
        self.per_intercept = _solve(self.lower, np.ones(len(system)))

    def step(self, residuals: Vector, coefficients: Vector) -> Vector:
        """Returns Newton's step under the last factored system."""
        mix = coefficients[:-1]
        free = _solve(self.lower, (residuals - self.penalty * mix) / self.curvature)
        # A free intercept makes the mix sum to zero.
        intercept = (free.sum() + mix.sum()) / self.per_intercept.sum()
        return np.append(free - intercept * self.per_intercept, intercept)

    def logits(self, coefficients: Vector) -> Vector:
        """Returns the training rows' logits."""
        return self.gram @ coefficients[:-1] + coefficients[-1]

    def weight_product(self, first: Vector, second: Vector, second_logits: Vector) -> float:
        """Returns the inner product of two solutions' weights, from the second's logits."""
        return float(first[:-1] @ (second_logits - second[-1]))

    def weights(self, coefficients: NDArray) -> NDArray:
        """Returns the features' weights, without the intercept."""
        return coefficients[..., :-1] @ self.features


Space = FeatureSpace | RowSpace


def smaller_space(features: NDArray) -> Space:
    """Returns the form of the problem whose steps cost less."""
    # A step among rows needs no new Hessian, so it is the cheaper one a little past square.
    rows, width = features.shape
    return RowSpace(features) if rows < 1.5 * width else FeatureSpace(features)


def minimise(
    space: Space, labels: NDArray[np.bool_], inverse_penalty: float, start: Vector | None = None
) -> Vector:
    """Finds the coefficients for C = `inverse_penalty`, from a `start` in the same `space`.

    A factored Hessian, even one from another C, preconditions conjugate gradients. It is renewed
    once the steps since have cost as much as a new one, which for small problems is every step.
    """
    penalty = 1 / inverse_penalty
    coefficients = np.zeros(space.size) if start is None else start
    logits, settled = space.logits(coefficients), False
    direction, change = last_step, last_change = np.zeros(space.size), np.zeros(len(labels))
    last_gain = np.inf

    def descent(along: Vector, its_change: Vector) -> float:
        return residuals @ its_change - penalty * space.weight_product(
            coefficients, along, its_change
        )

    for _ in range(MAX_STEPS):
        probabilities = expit(logits)
        residuals = labels - probabilities
        if fresh := space.age >= space.size // space.SIZE_PER_STEP:
            space.factor(np.maximum(probabilities * (1 - probabilities), 1e-12), penalty)
            space.age, last_gain = 0, np.inf
        space.age += 1
        step = space.step(residuals, coefficients * (penalty / space.penalty))
        step_change = space.logits(step)
        if (gain := descent(step, step_change)) <= 0:
            return coefficients
        # Polak and Ribière's share of the last direction.
        memory = max(0.0, (gain - descent(last_step, last_change)) / last_gain)
        direction, change = step + memory * direction, step_change + memory * change
        if descent(direction, change) <= 0:
            direction, change = step, step_change
        last_step, last_change, last_gain = step, step_change, gain
        slope = penalty * space.weight_product(coefficients, direction, change)
        bend = penalty * space.weight_product(direction, direction, change)
        length = _line_minimum(labels, logits, change, slope, bend)
        coefficients, logits = coefficients + length * direction, logits + length * change
        size = abs(length) * np.abs(change).max()
        if size < TOLERANCE and (fresh or settled):
            return coefficients
        settled = size < TOLERANCE
    raise ArithmeticError(f"Logistic regression did not converge at C = {inverse_penalty}.")


def _line_minimum(
    labels: NDArray[np.bool_], logits: Vector, change: Vector, slope: float, bend: float
) -> float:
    """Where the objective is least along `change`, given the penalty's `slope` and `bend`."""
    low, high, length = 0.0, np.inf, 1.0
    for _ in range(MAX_STEPS):
        probabilities = expit(logits + length * change)
        first = (probabilities - labels) @ change + slope + length * bend
        second = (probabilities * (1 - probabilities)) @ change**2 + bend
        low, high = (length, high) if first < 0 else (low, length)
        guess = length - first / second if second > 0 else np.inf
        if not low <= guess <= min(high, 4 * length):
            guess = min((low + high) / 2, 4 * length)
        if abs(guess - length) <= 0.05 * length:
            return guess
        length = guess
    return length
