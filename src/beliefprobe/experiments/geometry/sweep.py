"""The PLS probe at every layer and number of components, with what could explain its shape."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from jaxtyping import Float

from beliefprobe.experiments.geometry.scope import Scope, Tables
from beliefprobe.geometry.directions import centroids, cosines
from beliefprobe.geometry.gram import Points
from beliefprobe.probes import logistic, pls
from beliefprobe.probes.base import Training, settings_of
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.probes.nested import validate
from beliefprobe.stats.intervals import columns, columns_with_null, jackknife

SIZES = list(range(1, 33))
USUAL_SIZE, STRENGTH = 5, 0.1
FULL_WIDTH_GRID = settings_of({"C": [0.001, 0.01, 0.1, 1.0]})
LONGEST_SHIFT, HALVINGS = 2.0, 7


@dataclass(frozen=True)
class Swept:
    scores: Float[np.ndarray, "size row"]
    directions: Float[np.ndarray, "fold feature"]
    """At the usual size."""


def sweep(features: Points, design: CVSplit, sizes: list[int]) -> Swept:
    grid = settings_of({"k": sizes, "C": [STRENGTH]})
    scores, directions = np.empty((len(sizes), len(features))), []
    for fold in np.unique(design.folds):
        test = design.folds == fold
        probe = pls.fit(
            Training(features[~test], design.correct[~test], design.groups[~test]), grid
        )
        scores[:, test] = probe(features[test])
        directions.append(probe.weights[sizes.index(USUAL_SIZE)])
    return Swept(scores, np.array(directions))


def sweeps(scope: Scope) -> Tables:
    design, shuffled = scope.design, shuffled_within_folds(scope)
    real, null, rows = {}, {}, []
    for layer in scope.layers:
        states = scope.states(layer)
        real[layer], null[layer] = (
            sweep(states, design, SIZES),
            sweep(states, shuffled, [USUAL_SIZE]),
        )
        chance = columns("null", shuffled.auc(null[layer].scores[0]).interval())
        for size, scores in zip(SIZES, real[layer].scores, strict=True):
            found = columns("value", design.auc(scores).interval())
            rows.append(
                {"layer": layer, "k": size} | found | (chance if size == USUAL_SIZE else {})
            )
    chosen = at_chosen_layers(scope, lambda layer: real[layer].scores)
    tables = {
        "layer_sweep": pd.DataFrame(rows),
        "dimension_sweep": _by_size(scope, chosen, shuffled),
        "gains": _gains(scope, chosen, real),
        "direction_similarity": _similarities(scope.layers, real, null),
    }
    return {name: table.assign(n=len(scope.rows)) for name, table in tables.items()}


def shuffled_within_folds(scope: Scope) -> CVSplit:
    """Each fold keeps its class counts, so that the null has an AUC where the data has."""
    labels, rng = scope.design.labels.copy(), scope.rng()
    for _, test in scope.splits():
        labels[test] = rng.permutation(labels[test])
    return CVSplit(labels, scope.design.folds, scope.design.groups)


def at_chosen_layers(scope: Scope, scores_at: Callable[[int], np.ndarray]) -> np.ndarray:
    """Each row's scores at the layer that was chosen without its fold."""
    layers = np.array([scope.chosen[fold] for fold in scope.design.folds])
    return np.sum(
        [np.where(layers == each, scores_at(each), 0) for each in set(layers.tolist())], 0
    )


def plant_shift(features: Points, labels: np.ndarray, new: CVSplit, auc: float) -> Points:
    """The same scatter within classes, which `new` labels divide by a shift along one direction.

    Its length is the one at which the probe of the usual size reaches `auc`.
    """
    means = centroids(features, labels).astype(features.dtype)
    scatter, shift = (
        features - means[labels.astype(int)],
        np.outer(new.correct, means[1] - means[0]),
    )
    length, step = LONGEST_SHIFT / 2, LONGEST_SHIFT / 4
    for _ in range(HALVINGS):
        reached = new.auc(sweep(scatter + length * shift, new, [USUAL_SIZE]).scores[0]).value
        length, step = length + (step if reached < auc else -step), step / 2
    return scatter + length * shift


def _by_size(scope: Scope, chosen: np.ndarray, shuffled: CVSplit) -> pd.DataFrame:
    design = scope.design
    aucs = [design.auc(scores) for scores in chosen]
    usual = aucs[SIZES.index(USUAL_SIZE)].value
    planted = plant_shift(scope.states(scope.layer), design.correct, shuffled, usual)
    nulls = map(shuffled.auc, sweep(planted, shuffled, SIZES).scores)

    def full_width(layer: int) -> np.ndarray:
        return validate(logistic.score, FULL_WIDTH_GRID, scope.states(layer), design).scores

    full = design.auc(at_chosen_layers(scope, full_width))
    return pd.DataFrame(
        {"k": size}
        | columns_with_null(auc.interval(), null.interval())
        | columns("full_width", full.interval())
        | columns("lead", auc.minus(full))
        for size, auc, null in zip(SIZES, aucs, nulls, strict=True)
    )


def _gains(scope: Scope, chosen: np.ndarray, real: dict[int, Swept]) -> pd.DataFrame:
    """The first layer is the worst there is, so the gain over the middle one stands beside it."""
    usual, first, middle = (
        SIZES.index(USUAL_SIZE),
        scope.layers[0],
        scope.layers[(len(real) - 1) // 2],
    )
    rivals = [
        ("layer", f"first layer ({first})", real[first].scores[usual]),
        ("layer", f"middle layer ({middle})", real[middle].scores[usual]),
        ("k", "k = 1", chosen[0]),
    ]
    best = scope.design.auc(chosen[usual])
    return pd.DataFrame(
        {"choice": choice, "against": name} | columns("value", best.minus(scope.design.auc(scores)))
        for choice, name, scores in rivals
    )


def _similarities(layers: list[int], *both: dict[int, Swept]) -> pd.DataFrame:
    """Each fold's fit leaves out one block of rows, which makes the fits a jackknife."""
    intervals = []
    for swept in both:
        directions = np.stack([swept[layer].directions for layer in layers], 1)
        by_fold = cosines(directions, directions).reshape(len(directions), -1)
        intervals.append(jackknife(by_fold.mean(0), by_fold))
    cells = pd.MultiIndex.from_product([layers, layers], names=["layer", "other_layer"])
    return pd.DataFrame(columns_with_null(*intervals), cells).reset_index()
