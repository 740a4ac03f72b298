"""Directions in raw activation space, and how far to go along them."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Float
from scipy.optimize import brentq
from scipy.special import expit, logit

Vector = Float[np.ndarray, " hidden"]
CONTROLS = ("random", "orthogonal")
SHARE_OF_NORM = 0.05
FLIPPED_BELIEF = 0.95


def normalised(vector: Vector) -> Vector:
    return vector / (np.linalg.norm(vector) or 1)


def mean_difference(
    features: Float[np.ndarray, "row hidden"], correct: Bool[np.ndarray, " row"]
) -> Vector:
    return features[correct].mean(0, dtype=float) - features[~correct].mean(0, dtype=float)


def alpha_unit(features: Float[np.ndarray, "row hidden"]) -> float:
    return SHARE_OF_NORM * float(np.linalg.norm(features, axis=1).mean())


def control_directions(
    learned: Sequence[Vector], count: int, seed: Sequence[int]
) -> dict[tuple[str, int], Vector]:
    """Unit vectors by kind and number. The orthogonal ones are so to every learned direction."""
    spanning = np.stack(learned, axis=1).astype(float)
    controls: dict[tuple[str, int], Vector] = {}
    for number in range(1, count + 1):
        random, other = np.random.default_rng([*seed, number]).normal(size=(2, len(spanning)))
        other -= spanning @ np.linalg.lstsq(spanning, other)[0]
        controls |= {
            ("random", number): normalised(random),
            ("orthogonal", number): normalised(other),
        }
    return controls


def flipping_shift(logits: Float[np.ndarray, " row"]) -> float:
    """The least rise in every logit that brings the mean belief up to `FLIPPED_BELIEF`."""

    def shortfall(shift: float) -> float:
        return float(FLIPPED_BELIEF - expit(logits + shift).mean())

    enough = logit(FLIPPED_BELIEF) - logits.min() + 1
    return brentq(shortfall, 0, enough) if shortfall(0) > 0 else 0.0
