"""The PLS probe at every layer and number of components, with what could explain its shape."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from jaxtyping import Float

from beliefprobe.config.paper import PAPER_C, PAPER_K
from beliefprobe.experiments.geometry.samples import Tables
from beliefprobe.geometry.directions import cosines
from beliefprobe.geometry.gram import Points
from beliefprobe.geometry.planted import plant_direction, size_for_auc
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.probes import logistic, pls
from beliefprobe.probes.base import Training, settings_of
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.probes.nested import validate
from beliefprobe.stats.intervals import columns, columns_with_null, jackknife

SIZES = list(range(1, 33))
FULL_WIDTH_GRID = settings_of({"C": [0.001, 0.01, 0.1, 1.0]})
MAX_SHIFT = 2.0
"""Of a planted direction, in multiples of the real mean difference."""


@dataclass(frozen=True)
class Swept:
    scores: Float[np.ndarray, "size row"]
    directions: Float[np.ndarray, "fold feature"]
    """At the usual size."""


def sweep(features: Points, split: CVSplit, sizes: list[int]) -> Swept:
    grid = settings_of({"k": sizes, "C": [PAPER_C]})
    scores, directions = np.empty((len(sizes), len(features))), []
    for fold in split.fold_numbers:
        test = split.folds == fold
        probe = pls.fit(Training(features[~test], split.correct[~test], split.groups[~test]), grid)
        scores[:, test] = probe(features[test])
        directions.append(probe.weights[sizes.index(PAPER_K)])
    return Swept(scores, np.array(directions))


def sweeps(data: ProbedData) -> Tables:
    split, shuffled = data.split, shuffled_within_folds(data)
    real, null, rows = {}, {}, []
    for layer in data.store.layers:
        states = data.states(layer)
        real[layer], null[layer] = (
            sweep(states, split, SIZES),
            sweep(states, shuffled, [PAPER_K]),
        )
        chance = columns("null", shuffled.auc(null[layer].scores[0]).interval())
        for size, scores in zip(SIZES, real[layer].scores, strict=True):
            found = columns("value", split.auc(scores).interval())
            rows.append({"layer": layer, "k": size} | found | (chance if size == PAPER_K else {}))
    chosen = at_chosen_layers(data, lambda layer: real[layer].scores)
    tables = {
        "layer_sweep": pd.DataFrame(rows),
        "dimension_sweep": _by_size(data, chosen, shuffled),
        "gains": _gains(data, chosen, real),
        "direction_similarity": _similarities(data.store.layers, real, null),
    }
    return {name: table.assign(n=len(data.rows)) for name, table in tables.items()}


def shuffled_within_folds(data: ProbedData) -> CVSplit:
    """Shuffles the labels so that each fold keeps its class counts, and so has an AUC."""
    return data.split.shuffled(data.seed, strata=data.split.folds)


def at_chosen_layers(data: ProbedData, scores_at: Callable[[int], np.ndarray]) -> np.ndarray:
    """Each row's scores at the layer that was chosen without its fold."""
    layers = np.array([data.fold_layers[fold] for fold in data.split.folds])
    return np.sum(
        [np.where(layers == each, scores_at(each), 0) for each in set(layers.tolist())], 0
    )


def _planted(data: ProbedData, shuffled: CVSplit, auc: float) -> Points:
    """States that `shuffled` divides by one shift, on which the paper's probe reaches `auc`."""
    states = data.states(data.usual_layer)
    shifted = partial(plant_direction, states, data.split.correct, shuffled.correct)

    def auc_at(size: float) -> float:
        return shuffled.auc(sweep(shifted(size), shuffled, [PAPER_K]).scores[0]).value

    return shifted(size_for_auc(auc_at, auc, MAX_SHIFT))


def _by_size(data: ProbedData, chosen: np.ndarray, shuffled: CVSplit) -> pd.DataFrame:
    split = data.split
    aucs = [split.auc(scores) for scores in chosen]
    usual = aucs[SIZES.index(PAPER_K)].value
    planted = _planted(data, shuffled, usual)
    nulls = map(shuffled.auc, sweep(planted, shuffled, SIZES).scores)

    def full_width(layer: int) -> np.ndarray:
        return validate(logistic.score, FULL_WIDTH_GRID, data.states(layer), split).scores

    full = split.auc(at_chosen_layers(data, full_width))
    return pd.DataFrame(
        {"k": size}
        | columns_with_null(auc.interval(), null.interval())
        | columns("full_width", full.interval())
        | columns("lead", auc.minus(full))
        for size, auc, null in zip(SIZES, aucs, nulls, strict=True)
    )


def _gains(data: ProbedData, chosen: np.ndarray, real: dict[int, Swept]) -> pd.DataFrame:
    """The first layer is the worst there is, so the gain over the middle one stands beside it."""
    usual, first, middle = (
        SIZES.index(PAPER_K),
        data.store.layers[0],
        data.store.layers[(len(real) - 1) // 2],
    )
    rivals = [
        ("layer", f"first layer ({first})", real[first].scores[usual]),
        ("layer", f"middle layer ({middle})", real[middle].scores[usual]),
        ("k", "k = 1", chosen[0]),
    ]
    best = data.split.auc(chosen[usual])
    return pd.DataFrame(
        {"choice": choice, "against": name} | columns("value", best.minus(data.split.auc(scores)))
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
