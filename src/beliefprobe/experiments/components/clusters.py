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

from beliefprobe.experiments.components.borderline import p_value
from beliefprobe.geometry.gram import Points, Square, gaussian_twin, gram_of, squared_distances
from beliefprobe.stats.auc import SIGNIFICANCE

Labels = Int[np.ndarray, " text"]
"""Clusters count from 1, the largest first. 0 is a text in none."""
SMALLEST_CLUSTER = 4
SAME_CLUSTERS = 0.5
"""The adjusted Rand index from which two clusterings count as one."""
SUBSAMPLES, SUBSAMPLE_SHARE = 50, 0.8


@dataclass(frozen=True)
class Clustering:
    labels: Labels
    silhouette: float
    null: Float[np.ndarray, " draw"]

    @property
    def p_value(self) -> float:
        return p_value(self.silhouette, self.null)


def best_split(gram: Square, most: int) -> tuple[Labels, float]:
    """Ward's clusters, as many as give the best silhouette. -1 if no two are large enough."""
    distances = np.sqrt(squared_distances(gram))
    np.fill_diagonal(distances, 0)
    tree = linkage(squareform(distances, checks=False), "ward")
    best = np.zeros(len(gram), int), -1.0
    for count in range(2, min(most, len(gram) - 1) + 1):
        found = fcluster(tree, count, "maxclust")
        sizes = np.bincount(found)
        if (sizes >= SMALLEST_CLUSTER).sum() >= 2:
            silhouette = float(silhouette_score(distances, found, metric="precomputed"))
            if silhouette > best[1]:
                numbers = 1 + np.argsort(np.argsort(-sizes, kind="stable"))
                best = np.where(sizes >= SMALLEST_CLUSTER, numbers, 0)[found], silhouette
    return best


def cluster(
    points: Points, nuisance: Points, most: int, draws: int, rng: np.random.Generator
) -> Clustering:
    """Of what the columns of `nuisance` leave unexplained, beside Gaussians of that covariance.

    Any cloud can be cut in two. Rotating the residuals keeps their covariance and removes the gaps.
    """
    free = null_space(nuisance.T)
    if free.shape[1] < 2:
        return Clustering(np.zeros(len(points), int), -1.0, np.full(draws, -1.0))
    residual = free.T @ gram_of(points) @ free
    rotations = (free @ ortho_group.rvs(len(residual), random_state=rng) for _ in range(draws))
    null = [best_split(gaussian_twin(residual, each), most)[1] for each in rotations]
    return Clustering(*best_split(free @ residual @ free.T, most), np.array(null))


def examine(
    vectors: Points,
    sources: np.ndarray,
    lengths: np.ndarray,
    most: int,
    draws: int,
    rng: np.random.Generator,
) -> tuple[Labels, dict[str, Any]]:
    """Clusters the directions of `vectors`, each a high text's state less the low texts' mean."""
    points = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    found = cluster(points, np.ones((len(points), 1)), most, draws, rng)
    labels = found.labels
    if not labels.any():
        return labels, {"outcome": "one", "clusters": 1}
    confounds = {
        "source": pd.get_dummies(sources).to_numpy(float),
        "length": np.log(lengths)[:, None],
    }
    beyond = cluster(points, np.hstack(list(confounds.values())), most, draws, rng)
    facts: dict[str, Any] = {
        "clusters": labels.max(),
        "silhouette": found.silhouette,
        "silhouette_gaussian": np.quantile(found.null, 1 - SIGNIFICANCE),
        "p_clusters": found.p_value,
        "stability": _stability(points, labels, most, rng),
        "silhouette_beyond": beyond.silhouette,
        "silhouette_beyond_gaussian": np.quantile(beyond.null, 1 - SIGNIFICANCE),
        "p_beyond": beyond.p_value,
        "agreement_beyond": adjusted_rand_score(labels, beyond.labels),
    }
    for name, values in confounds.items():
        share = facts[f"{name}_share"] = _share_explained(values, labels)
        shuffled = (_share_explained(values, rng.permutation(labels)) for _ in range(draws))
        facts[f"p_{name}"] = p_value(share, shuffled)
    return labels, {"outcome": _outcome(facts)} | facts


def _outcome(facts: dict[str, Any]) -> str:
    if facts["p_clusters"] >= SIGNIFICANCE:
        return "one"
    if facts["p_beyond"] < SIGNIFICANCE and facts["agreement_beyond"] >= SAME_CLUSTERS:
        return "components"
    suspects = [name for name in ("source", "length") if facts[f"p_{name}"] < SIGNIFICANCE]
    return max(suspects, key=lambda name: facts[f"{name}_share"], default="unclear")


def _stability(points: Points, labels: Labels, most: int, rng: np.random.Generator) -> float:
    size = round(SUBSAMPLE_SHARE * len(points))
    subsamples = (rng.permutation(len(points))[:size] for _ in range(SUBSAMPLES))
    agreements = [
        adjusted_rand_score(labels[rows], best_split(gram_of(points[rows]), most)[0])
        for rows in subsamples
    ]
    return float(np.mean(agreements))


def _share_explained(values: Points, labels: Labels) -> float:
    """Of the variance of `values`, by the clusters. Rounded, so that equal tables tie."""
    centred = values - values.mean(0)
    members = labels == np.unique(labels)[:, None]
    between = (np.square(members @ centred).sum(1) / members.sum(1)).sum()
    return round(float(between / max(np.square(centred).sum(), 1e-12)), 9)
