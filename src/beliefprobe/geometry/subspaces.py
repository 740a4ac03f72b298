"""Principal subspaces, and the share of a state that lies within one."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from beliefprobe.geometry.gram import Points, gram_of
from beliefprobe.geometry.spectrum import components_needed


@dataclass(frozen=True)
class Subspace:
    """An affine subspace. With no origin, it passes through zero."""

    axes: Float[np.ndarray, "axis feature"]
    """Orthonormal, the most important first."""
    origin: Float[np.ndarray, " feature"] | None = None

    def leading(self, rank: int) -> "Subspace":
        """Keeps the first `rank` axes."""
        return Subspace(self.axes[:rank], self.origin)

    def share_of(self, states: Points) -> Float[np.ndarray, " row"]:
        """Computes the share of each state's squared length, from the origin, that lies within."""
        moved = states if self.origin is None else states - self.origin
        inside, whole = moved @ self.axes.T, np.vecdot(moved, moved)
        return np.vecdot(inside, inside) / np.where(whole > 0, whole, np.nan)

    def uncentred(self) -> "Subspace":
        """Returns the least subspace through zero that holds this one, the mean's axis first."""
        if self.origin is None or not self.origin.any():
            return Subspace(self.axes)
        return Subspace(np.linalg.qr(np.vstack([self.origin, self.axes]).T)[0].T)


def principal_subspace(points: Points) -> Subspace:
    """Fits the subspace about the mean whose components hold 90% of the variance."""
    mean = points.mean(0, dtype=np.float64).astype(points.dtype)
    variances, mixes = np.linalg.eigh(gram_of(points))
    variances, mixes = variances[::-1].clip(0), mixes[:, ::-1]
    rank = components_needed(variances.cumsum() / variances.sum()) if variances.any() else 0
    weights = (mixes[:, :rank] / np.sqrt(variances[:rank])).astype(points.dtype)
    return Subspace(weights.T @ (points - mean), mean)


def random_subspace(rank: int, width: int, rng: np.random.Generator) -> Subspace:
    """Draws the null, a subspace that holds about rank / width of any state."""
    return Subspace(np.linalg.qr(rng.standard_normal((width, rank), np.float32))[0].T)
