"""The texts on which removals are tested, and the vectors, each fitted without its texts."""

import numpy as np
import pandas as pd
from jaxtyping import Float

from beliefprobe.data.folds import FOLDS, link_groups
from beliefprobe.experiments.components.sources import without_sources
from beliefprobe.experiments.components.states import sample
from beliefprobe.geometry.directions import cosines
from beliefprobe.geometry.gram import Points

VECTORS = "vectors.safetensors"
NEAR = 10


def tested_texts(
    texts: pd.DataFrame, states: Points, most: int, rng: np.random.Generator
) -> pd.DataFrame:
    """`texts` has `side` and `cluster`. The result has `place` in it, `kind`, `cluster` and `fold`.

    The low texts near a cluster are the few that point most its way, and no other cluster's more.
    """
    cleaned = without_sources(states, texts.source.to_numpy())
    low = np.flatnonzero(texts.side == "low")
    closeness = cosines(cleaned[low] - cleaned[low].mean(0), _cluster_vectors(texts, cleaned))
    kinds, other = {}, low
    for index, column in enumerate(closeness.T):
        order = np.argsort(-column)
        near = low[order[closeness.argmax(1)[order] == index][:NEAR]]
        kinds["high", index + 1] = sample(np.flatnonzero(texts.cluster == index + 1), most, rng)
        kinds["near", index + 1], other = near, np.setdiff1d(other, near)
    kinds["other", 0] = sample(other, most, rng)
    rows = [(place, *kind) for kind, places in kinds.items() for place in rng.permutation(places)]
    tested = pd.DataFrame(rows, columns=["place", "kind", "cluster"])
    # Dealt in turn, so that every fold leaves most of each cluster to fit its vector.
    prompts = pd.Series(_prompts(texts)[tested.place])
    return tested.assign(fold=prompts.factorize()[0] % FOLDS)


def removed_vectors(
    texts: pd.DataFrame,
    states: Points,
    tested: pd.DataFrame,
    controls: int,
    rng: np.random.Generator,
) -> Float[np.ndarray, "fold arm hidden"]:
    """Each cluster's mean less the low mean, then the random directions.

    Those follow the states' covariance: an isotropic one misses all that the model uses.
    """
    mixtures, prompts, folds = rng.normal(size=(controls, len(texts))), _prompts(texts), []
    for fold in range(FOLDS):
        train = np.flatnonzero(~np.isin(prompts, prompts[tested.place[tested.fold == fold]]))
        cleaned = without_sources(states, texts.source.to_numpy(), train)[train]
        own = _cluster_vectors(texts.iloc[train], cleaned, texts.cluster.max())
        folds.append(np.vstack([own, mixtures[:, train] @ (cleaned - cleaned.mean(0))]))
    return np.array(folds, np.float32)


def _cluster_vectors(texts: pd.DataFrame, cleaned: Points, count: int | None = None) -> Points:
    """Zero for a cluster none of whose texts are here."""
    shifted = cleaned - cleaned[texts.side == "low"].mean(0)
    members = texts.cluster.to_numpy() == np.arange(1, (count or texts.cluster.max()) + 1)[:, None]
    return members @ shifted / members.sum(1, keepdims=True).clip(1)


def _prompts(texts: pd.DataFrame) -> np.ndarray:
    return np.array(link_groups(texts.prompt.tolist(), [None] * len(texts), texts.context.tolist()))
