"""Activations in which the answer is known."""

import numpy as np

from beliefprobe.data.folds import assign_folds
from beliefprobe.probes.cv_split import CVSplit


def activations(rows, width, shift=1.5, seed=0, positive_rate=0.4):
    """Correlated features of unequal scale, far from the origin, with one planted direction."""
    rng = np.random.default_rng(seed)
    labels = rng.random(rows) < positive_rate
    latent = rng.normal(size=(rows, width))
    latent[:, min(3, width - 1)] += shift * labels
    mixing = rng.normal(size=(width, width)) / np.arange(1, width + 1)[:, None] ** 0.7
    features = latent @ mixing * rng.lognormal(size=width) + 5 * rng.normal(size=width)
    return features.astype(np.float32), labels


def cv_split(labels, groups=None, seed=0):
    groups = np.arange(len(labels)) if groups is None else groups
    return CVSplit(np.asarray(labels, float), assign_folds(list(map(str, groups)), seed), groups)


class InMemory:
    """Stands in for a store, with the same states at every position."""

    def __init__(self, by_layer):
        self.by_layer, self.layers = by_layer, list(by_layer)

    def read(self, position, layer):
        return self.by_layer[layer]
