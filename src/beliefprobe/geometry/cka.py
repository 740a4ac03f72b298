"""Linear centred kernel alignment between every two layers."""

import numpy as np
from jaxtyping import Bool, Float, Int

from beliefprobe.stats.intervals import Estimate, prediction_interval

Grams = Float[np.ndarray, "layer row row"]
Rows = Int[np.ndarray, " pair"]
ESTIMATORS = ("plain", "debiased")
DRAWS = 12


def cka(grams: Grams, rows: Rows, other_rows: Rows) -> Float[np.ndarray, "estimator layer layer"]:
    """Each layer's `rows` against each layer's `other_rows`, paired in order.

    It is NaN at a layer that does not vary.
    """
    first, second = (grams.take(each, 1).take(each, 2) for each in (rows, other_rows))
    found = []
    for estimator in ESTIMATORS:
        # In place: centring for one estimator changes nothing that the next does not remove.
        flat = [_centre(each, estimator == "debiased") for each in (first, second)]
        norms = np.outer(*(np.sqrt(np.vecdot(each, each)) for each in flat))
        found.append(flat[0] @ flat[1].T / np.where(norms > 0, norms, np.nan))
    return np.array(found)


def between_classes(
    grams: Grams, labels: Bool[np.ndarray, " row"], rng: np.random.Generator
) -> tuple[Estimate, Estimate]:
    """Over random pairings of two classes of one size; then the null, with labels shuffled."""

    def paired(classes: np.ndarray) -> np.ndarray:
        return cka(grams, np.flatnonzero(classes), rng.permutation(np.flatnonzero(~classes)))

    real = prediction_interval([paired(labels) for _ in range(DRAWS)])
    return real, prediction_interval([paired(rng.permutation(labels)) for _ in range(DRAWS)])


def _centre(grams: Grams, debiased: bool) -> Float[np.ndarray, "layer entry"]:
    """Debiasing leaves out each row's product with itself (Székely and Rizzo's U-centring)."""
    size = grams.shape[1]
    flat = grams.reshape(len(grams), -1)
    diagonal = flat[:, :: size + 1]
    if debiased:
        diagonal[:] = 0
    pulls = grams @ np.full(size, 1 / (size - 2 * debiased), grams.dtype)
    pulls -= pulls.sum(1, keepdims=True) / (2 * (size - debiased))
    grams -= pulls[:, :, None]
    grams -= pulls[:, None, :]
    if debiased:
        diagonal[:] = 0
    return flat
