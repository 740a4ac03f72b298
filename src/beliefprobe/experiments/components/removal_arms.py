"""The texts on which removals are tested, and the vectors, each fitted without its texts."""

import numpy as np
import pandas as pd
from jaxtyping import Float

from beliefprobe.data.folds import FOLDS
from beliefprobe.experiments.components.sources import without_sources
from beliefprobe.experiments.components.states import subsample
from beliefprobe.experiments.finetune.splits import prompt_groups
from beliefprobe.geometry.directions import cosines
from beliefprobe.geometry.gram import Points

VECTORS = "vectors.safetensors"
NEAR_TEXTS_PER_CLUSTER = 10


def choose_texts(
    texts: pd.DataFrame, states: Points, max_per_kind: int, rng: np.random.Generator
) -> pd.DataFrame:
    """Chooses the texts to test: each cluster's, the low ones near it, and other low ones.

    `texts` has `side` and `cluster`. The result has `place` in it, `kind`, `cluster` and `fold`.
    The low texts near a cluster are the few that point most its way, and no other cluster's more.
    """
    cleaned = without_sources(states, texts.source.to_numpy())
    low = np.flatnonzero(texts.side == "low")
    vectors = _cluster_vectors(texts, cleaned, texts.cluster.max())
    closeness = cosines(cleaned[low] - cleaned[low].mean(0), vectors)
    nearest_cluster = 1 + closeness.argmax(1)
    kinds, other = {}, low
    for number, to_cluster in enumerate(closeness.T, 1):
        closest_first = np.argsort(-to_cluster)
        candidates = closest_first[nearest_cluster[closest_first] == number]
        near = low[candidates[:NEAR_TEXTS_PER_CLUSTER]]
        members = np.flatnonzero(texts.cluster == number)
        kinds["high", number] = subsample(members, max_per_kind, rng)
        kinds["near", number] = near
        other = np.setdiff1d(other, near)
    kinds["other", 0] = subsample(other, max_per_kind, rng)
    rows = [(place, *kind) for kind, places in kinds.items() for place in rng.permutation(places)]
    tested = pd.DataFrame(rows, columns=["place", "kind", "cluster"])
    # Dealt in turn, so that every fold leaves most of each cluster to fit its vector.
    prompt_numbers, _ = pd.factorize(prompt_groups(texts)[tested.place])
    return tested.assign(fold=prompt_numbers % FOLDS)


def removed_vectors(
    texts: pd.DataFrame,
    states: Points,
    tested: pd.DataFrame,
    controls: int,
    rng: np.random.Generator,
) -> Float[np.ndarray, "fold arm hidden"]:
    """Fits each cluster's vector without the fold's texts, and then draws random directions.

    Those follow the states' covariance: an isotropic one misses all that the model uses.
    """
    mixtures, prompts = rng.normal(size=(controls, len(texts))), prompt_groups(texts)
    by_fold = []
    for fold in range(FOLDS):
        held_out_prompts = prompts[tested.place[tested.fold == fold]]
        train = np.flatnonzero(~np.isin(prompts, held_out_prompts))
        cleaned = without_sources(states, texts.source.to_numpy(), train)[train]
        of_clusters = _cluster_vectors(texts.iloc[train], cleaned, texts.cluster.max())
        random = mixtures[:, train] @ (cleaned - cleaned.mean(0))
        by_fold.append(np.vstack([of_clusters, random]))
    return np.array(by_fold, np.float32)


def _cluster_vectors(texts: pd.DataFrame, cleaned: Points, clusters: int) -> Points:
    """Returns each cluster's mean less the low mean, or zero if none of its texts are here."""
    shifted = cleaned - cleaned[texts.side == "low"].mean(0)
    members = texts.cluster.to_numpy() == np.arange(1, clusters + 1)[:, None]
    return members @ shifted / members.sum(1, keepdims=True).clip(1)
