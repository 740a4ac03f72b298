"""Clusters of the high texts, and whether they are more than one cloud, or than their sources."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float, Int
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.linalg import null_space
from scipy.spatial.distance import squareform
from scipy.stats import ortho_group
from sklearn.metrics import adjusted_rand_score, silhouette_score

from beliefprobe.experiments.components.borderline import monte_carlo_p_value
from beliefprobe.geometry.gram import Points, Square, gaussian_twin, gram_of, squared_distances
from beliefprobe.stats.auc import SIGNIFICANCE

Labels = Int[np.ndarray, " text"]
"""Clusters count from 1, the largest first. 0 is a text in none."""
MIN_CLUSTER_SIZE = 4
NO_SILHOUETTE = -1.0
MIN_AGREEMENT = 0.5
"""The adjusted Rand index from which two clusterings count as one."""
SUBSAMPLES, SUBSAMPLE_SHARE = 50, 0.8


@dataclass(frozen=True)
class Clustering:
    """The best split of some texts, and its silhouette beside those of Gaussian clouds."""

    labels: Labels
    silhouette: float
    null: Float[np.ndarray, " draw"]

    @property
    def p_value(self) -> float:
        """The chance that a Gaussian cloud splits as well."""
        return monte_carlo_p_value(self.silhouette, self.null)


def best_split(gram: Square, max_clusters: int) -> tuple[Labels, float]:
    """Finds Ward's clusters, as many as give the best silhouette, and returns that too.

    Unless two clusters are large enough, no text is in any and the silhouette is -1.
    """
    distances = np.sqrt(squared_distances(gram))
    np.fill_diagonal(distances, 0)
    tree = linkage(squareform(distances, checks=False), "ward")
    best_labels, best_silhouette = np.zeros(len(gram), int), NO_SILHOUETTE
    for count in range(2, min(max_clusters, len(gram) - 1) + 1):
        found = fcluster(tree, count, "maxclust")
        sizes = np.bincount(found)
        is_large = sizes >= MIN_CLUSTER_SIZE
        if is_large.sum() < 2:
            continue
        silhouette = float(silhouette_score(distances, found, metric="precomputed"))
        if silhouette > best_silhouette:
            rank_by_size = 1 + np.argsort(np.argsort(-sizes, kind="stable"))
            best_labels, best_silhouette = np.where(is_large, rank_by_size, 0)[found], silhouette
    return best_labels, best_silhouette


def cluster(
    points: Points, nuisance: Points, max_clusters: int, draws: int, rng: np.random.Generator
) -> Clustering:
    """Clusters what the columns of `nuisance` leave unexplained, and Gaussians of that covariance.

    Any cloud can be cut in two. Rotating the residuals keeps their covariance and removes the gaps.
    """
    free = null_space(nuisance.T)
    if free.shape[1] < 2:
        return Clustering(np.zeros(len(points), int), NO_SILHOUETTE, np.full(draws, NO_SILHOUETTE))
    residual = free.T @ gram_of(points) @ free
    rotations = (free @ ortho_group.rvs(len(residual), random_state=rng) for _ in range(draws))
    null = [
        best_split(gaussian_twin(residual, rotation), max_clusters)[1] for rotation in rotations
    ]
    return Clustering(*best_split(free @ residual @ free.T, max_clusters), np.array(null))


def examine_clusters(
    vectors: Points,
    sources: np.ndarray,
    lengths: np.ndarray,
    max_clusters: int,
    draws: int,
    rng: np.random.Generator,
) -> tuple[Labels, dict[str, Any]]:
    """Clusters the directions of `vectors`, and tests the clusters against their controls.

    Each vector is a high text's state less the low texts' mean. Beside the labels come the
    clusters' columns of the table `components`.
    """
    points = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    found = cluster(points, np.ones((len(points), 1)), max_clusters, draws, rng)
    labels = found.labels
    if not labels.any():
        return labels, {"outcome": "one", "clusters": 1}
    confounds = {
        "source": pd.get_dummies(sources).to_numpy(float),
        "length": np.log(lengths)[:, None],
    }
    beyond = cluster(points, np.hstack(list(confounds.values())), max_clusters, draws, rng)
    tests: dict[str, Any] = {
        "clusters": labels.max(),
        "silhouette": found.silhouette,
        "silhouette_gaussian": np.quantile(found.null, 1 - SIGNIFICANCE),
        "p_clusters": found.p_value,
        "stability": _stability(points, labels, max_clusters, rng),
        "silhouette_beyond": beyond.silhouette,
        "silhouette_beyond_gaussian": np.quantile(beyond.null, 1 - SIGNIFICANCE),
        "p_beyond": beyond.p_value,
        "agreement_beyond": adjusted_rand_score(labels, beyond.labels),
    }
    for name, values in confounds.items():
        share = tests[f"{name}_share"] = _share_explained(values, labels)
        shuffled = (_share_explained(values, rng.permutation(labels)) for _ in range(draws))
        tests[f"p_{name}"] = monte_carlo_p_value(share, shuffled)
    return labels, {"outcome": _outcome(tests)} | tests


def _outcome(tests: dict[str, Any]) -> str:
    if tests["p_clusters"] >= SIGNIFICANCE:
        return "one"
    if tests["p_beyond"] < SIGNIFICANCE and tests["agreement_beyond"] >= MIN_AGREEMENT:
        return "components"
    suspects = [name for name in ("source", "length") if tests[f"p_{name}"] < SIGNIFICANCE]
    return max(suspects, key=lambda name: tests[f"{name}_share"], default="unclear")


def _stability(
    points: Points, labels: Labels, max_clusters: int, rng: np.random.Generator
) -> float:
    size = round(SUBSAMPLE_SHARE * len(points))
    subsamples = (rng.permutation(len(points))[:size] for _ in range(SUBSAMPLES))
    agreements = [
        adjusted_rand_score(labels[rows], best_split(gram_of(points[rows]), max_clusters)[0])
        for rows in subsamples
    ]
    return float(np.mean(agreements))


def _share_explained(values: Points, labels: Labels) -> float:
    """Computes the clusters' share of the variance, rounded so that equal tables tie."""
    centred = values - values.mean(0)
    members = labels == np.unique(labels)[:, None]
    between = (np.square(members @ centred).sum(1) / members.sum(1)).sum()
    return round(float(between / max(np.square(centred).sum(), 1e-12)), 9)
