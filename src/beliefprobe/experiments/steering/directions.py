"""Directions in raw activation space, and how far to go along them."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float
from scipy.optimize import brentq
from scipy.special import expit, logit

Vector = Float[np.ndarray, " hidden"]
SHARE_OF_NORM = 0.05
FLIPPED_BELIEF = 0.95


def normalised(vector: Vector) -> Vector:
    """Returns the vector at length 1, unless it is zero."""
    return vector / (np.linalg.norm(vector) or 1)


def alpha_unit(features: Float[np.ndarray, "row hidden"]) -> float:
    """Returns the length of a steering vector at strength 1, as a share of the mean norm."""
    return SHARE_OF_NORM * float(np.linalg.norm(features, axis=1).mean())


def control_directions(
    learned: Sequence[Vector], count: int, seed: Sequence[int]
) -> dict[tuple[str, int], Vector]:
    """Draws unit vectors by kind and number: random, and orthogonal to every learned direction."""
    spanning = np.stack(learned, axis=1).astype(float)
    controls: dict[tuple[str, int], Vector] = {}
    for number in range(1, count + 1):
        random, orthogonal = np.random.default_rng([*seed, number]).normal(size=(2, len(spanning)))
        orthogonal -= spanning @ np.linalg.lstsq(spanning, orthogonal)[0]
        controls |= {
            ("random", number): normalised(random),
            ("orthogonal", number): normalised(orthogonal),
        }
    return controls


def flipping_shift(logits: Float[np.ndarray, " row"]) -> float:
    """Returns the least rise in every logit that brings the mean belief up to `FLIPPED_BELIEF`."""

    def shortfall(shift: float) -> float:
        return float(FLIPPED_BELIEF - expit(logits + shift).mean())

    enough = logit(FLIPPED_BELIEF) - logits.min() + 1
    return brentq(shortfall, 0, enough) if shortfall(0) > 0 else 0.0
