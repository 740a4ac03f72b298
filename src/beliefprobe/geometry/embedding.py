"""Pictures of the points in a plane, made without labels, and how far the classes part in them."""

import numpy as np
from jaxtyping import Bool, Int
from scipy.linalg import eigh
from sklearn.manifold import TSNE

from beliefprobe.geometry.gram import Square, gram_of, nearest, squared_distances
from beliefprobe.geometry.umap import Plane, umap
from beliefprobe.stats.intervals import Estimate, prediction_interval

PERPLEXITY, STEPS = 30, 500
NEIGHBOURS, SHUFFLES = 10, 200


def embed(gram: Square, seed: int) -> dict[str, Plane]:
    """Returns the t-SNE and UMAP layouts, each started from the first two principal components."""
    rng = np.random.default_rng(seed)
    squared, start = _distances_and_start(gram, rng)
    return {"t-SNE": _tsne(squared, start, rng), "UMAP": umap(squared, start, rng)}


def tsne_layout(gram: Square, seed: int) -> Plane:
    """Returns the t-SNE layout of `embed` alone."""
    rng = np.random.default_rng(seed)
    return _tsne(*_distances_and_start(gram, rng), rng)


def neighbour_agreement(
    plane: Plane,
    labels: Bool[np.ndarray, " row"],
    prompts: Int[np.ndarray, " row"],
    rng: np.random.Generator,
) -> tuple[float, Estimate]:
    """Computes the share of near neighbours in a point's class, and its shuffled-label null.

    Rows with one prompt are no neighbours: they lie together whatever the classes do.
    """
    squared = np.where(prompts[:, None] == prompts, np.inf, squared_distances(gram_of(plane)))
    found, distances = nearest(squared, NEIGHBOURS)

    def agreement(classes: np.ndarray) -> float:
        same_class = classes[found] == classes[:, None]
        return float(same_class[np.isfinite(distances)].mean())

    shuffled = [agreement(rng.permutation(labels)) for _ in range(SHUFFLES)]
    return agreement(labels), prediction_interval(shuffled)


def _distances_and_start(gram: Square, rng: np.random.Generator) -> tuple[Square, Plane]:
    rows, gram = len(gram), gram / gram.diagonal().mean()
    variances, axes = eigh(gram, subset_by_index=(rows - 2, rows - 1))
    # `eigh` puts the largest component last.
    components = np.fliplr(axes * np.sqrt(variances.clip(0)))
    return squared_distances(gram), components + rng.normal(0, 1e-4, (rows, 2))


def _tsne(squared: Square, start: Plane, rng: np.random.Generator) -> Plane:
    tsne = TSNE(
        perplexity=min(PERPLEXITY, (len(squared) - 1) / 3),
        max_iter=STEPS,
        metric="precomputed",
        init=1e-4 * start / start[:, 0].std(),
        random_state=int(rng.integers(2**32)),
    )
    return tsne.fit_transform(np.sqrt(squared))
