"""Linear centred kernel alignment between every two layers."""

import numpy as np
from jaxtyping import Bool, Float, Int

from beliefprobe.stats.intervals import Estimate, prediction_interval

Grams = Float[np.ndarray, "layer row row"]
Rows = Int[np.ndarray, " pair"]
ESTIMATORS = ("plain", "debiased")
DRAWS = 12


def cka(grams: Grams, rows: Rows, other_rows: Rows) -> Float[np.ndarray, "estimator layer layer"]:
    """Computes linear CKA (Kornblith et al., 2019) between every two layers.

    Each layer's `rows` are paired in order with each layer's `other_rows`.

    It is NaN at a layer that does not vary.
    """
    first, second = (grams.take(side, 1).take(side, 2) for side in (rows, other_rows))
    alignments = []
    for estimator in ESTIMATORS:
        # In place: centring for one estimator changes nothing that the next does not remove.
        flat = [_centre(side, estimator == "debiased") for side in (first, second)]
        norms = np.outer(*(np.sqrt(np.vecdot(side, side)) for side in flat))
        alignments.append(flat[0] @ flat[1].T / np.where(norms > 0, norms, np.nan))
    return np.array(alignments)


def between_classes(
    grams: Grams, labels: Bool[np.ndarray, " row"], rng: np.random.Generator
) -> tuple[Estimate, Estimate]:
    """Estimates CKA between two classes of one size, then its null with labels shuffled.

    The classes' rows have no natural pairing, so they are paired at random.
    """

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
    row_means = grams @ np.full(size, 1 / (size - 2 * debiased), grams.dtype)
    row_means -= row_means.sum(1, keepdims=True) / (2 * (size - debiased))
    grams -= row_means[:, :, None]
    grams -= row_means[:, None, :]
    if debiased:
        diagonal[:] = 0
    return flat
