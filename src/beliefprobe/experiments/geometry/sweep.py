"""The PLS probe at every layer and number of components, with what could explain its shape."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from jaxtyping import Float

from beliefprobe.config.paper import PAPER_C, PAPER_K
from beliefprobe.experiments.geometry.names import MAX_K
from beliefprobe.experiments.geometry.pieces import Pieces
from beliefprobe.geometry.directions import cosines
from beliefprobe.geometry.gram import Points
from beliefprobe.geometry.planted import plant_direction, size_for_auc
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.probes import logistic, pls
from beliefprobe.probes.base import Training, settings_of
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.probes.nested import validate
from beliefprobe.stats.intervals import Estimate, columns, columns_with_null, jackknife

COMPONENTS = list(range(1, MAX_K + 1))
AT_PAPER_K = COMPONENTS.index(PAPER_K)
FULL_WIDTH_GRID = settings_of({"C": [0.001, 0.01, 0.1, 1.0]})
MAX_SHIFT = 2.0
"""Of a planted direction, in multiples of the real mean difference."""


@dataclass(frozen=True)
class Sweep:
    """The PLS probe on one set of states, for several numbers of components."""

    scores: Float[np.ndarray, "k row"]
    """Out of fold."""
    directions: Float[np.ndarray, "fold feature"]
    """With the paper's number of components."""


def measure_sweeps(data: ProbedData) -> Pieces:
    """Sweeps every layer, on true and on shuffled labels, and tabulates what follows from that."""
    split, shuffled = data.split, shuffled_within_folds(data)
    real, null, rows = {}, {}, []
    for layer in data.store.layers:
        states = data.states(layer)
        real[layer] = _sweep(states, split, COMPONENTS)
        null[layer] = _sweep(states, shuffled, [PAPER_K])
        for k, scores in zip(COMPONENTS, real[layer].scores, strict=True):
            row = {"layer": layer, "k": k} | columns("value", split.auc(scores).interval())
            if k == PAPER_K:
                row |= columns("null", shuffled.auc(null[layer].scores[0]).interval())
            rows.append(row)
    chosen = _at_chosen_layers(data, lambda layer: real[layer].scores)
    pieces = {
        "layer_sweep": pd.DataFrame(rows),
        "dimension_sweep": _dimension_sweep(data, chosen, shuffled),
        "gains": _gains(data, chosen, real),
        "direction_similarity": _direction_similarity(real, null),
    }
    return {name: piece.assign(n=len(data.rows)) for name, piece in pieces.items()}


def shuffled_within_folds(data: ProbedData) -> CVSplit:
    """Shuffles the labels so that each fold keeps its class counts, and so has an AUC."""
    return data.split.shuffled(data.seed, strata=data.split.folds)


def _sweep(features: Points, split: CVSplit, components: list[int]) -> Sweep:
    grid = settings_of({"k": components, "C": [PAPER_C]})
    scores, directions = np.empty((len(components), len(features))), []
    for fold in split.fold_numbers:
        test = split.folds == fold
        probe = pls.fit(Training(features[~test], split.correct[~test], split.groups[~test]), grid)
        scores[:, test] = probe(features[test])
        directions.append(probe.weights[components.index(PAPER_K)])
    return Sweep(scores, np.array(directions))


def _at_chosen_layers(data: ProbedData, scores_at: Callable[[int], np.ndarray]) -> np.ndarray:
    """Returns each row's scores at the layer that was chosen without its fold."""
    row_layers = np.array([data.fold_layers[fold] for fold in data.split.folds])
    layers = set(row_layers.tolist())
    return np.sum([np.where(row_layers == layer, scores_at(layer), 0) for layer in layers], axis=0)


def _planted(data: ProbedData, shuffled: CVSplit, auc: float) -> Points:
    """Returns states that `shuffled` divides by one shift, on which the probe reaches `auc`."""
    states = data.states(data.usual_layer)
    shifted = partial(plant_direction, states, data.split.correct, shuffled.correct)

    def auc_at(size: float) -> float:
        return shuffled.auc(_sweep(shifted(size), shuffled, [PAPER_K]).scores[0]).value

    return shifted(size_for_auc(auc_at, auc, MAX_SHIFT))


def _dimension_sweep(data: ProbedData, chosen: np.ndarray, shuffled: CVSplit) -> pd.DataFrame:
    split = data.split
    aucs = [split.auc(scores) for scores in chosen]
    planted = _planted(data, shuffled, aucs[AT_PAPER_K].value)
    nulls = map(shuffled.auc, _sweep(planted, shuffled, COMPONENTS).scores)

    def full_width_scores(layer: int) -> np.ndarray:
        return validate(logistic.score, FULL_WIDTH_GRID, data.states(layer), split).scores

    full_width = split.auc(_at_chosen_layers(data, full_width_scores))
    return pd.DataFrame(
        {"k": k}
        | columns_with_null(auc.interval(), null.interval())
        | columns("full_width", full_width.interval())
        | columns("lead", auc.minus(full_width))
        for k, auc, null in zip(COMPONENTS, aucs, nulls, strict=True)
    )


def _gains(data: ProbedData, chosen: np.ndarray, real: dict[int, Sweep]) -> pd.DataFrame:
    """The first layer is the worst there is, so the gain over the middle one stands beside it."""
    layers = data.store.layers
    first, middle = layers[0], layers[(len(layers) - 1) // 2]
    baselines = [
        ("layer", f"first layer ({first})", real[first].scores[AT_PAPER_K]),
        ("layer", f"middle layer ({middle})", real[middle].scores[AT_PAPER_K]),
        ("k", "k = 1", chosen[0]),
    ]
    auc = data.split.auc(chosen[AT_PAPER_K])
    return pd.DataFrame(
        {"choice": choice, "against": name} | columns("value", auc.minus(data.split.auc(scores)))
        for choice, name, scores in baselines
    )


def _direction_similarity(real: dict[int, Sweep], null: dict[int, Sweep]) -> pd.DataFrame:
    layers = list(real)
    pairs = pd.MultiIndex.from_product([layers, layers], names=["layer", "other_layer"])
    estimates = columns_with_null(_cosines_between_layers(real), _cosines_between_layers(null))
    return pd.DataFrame(estimates, index=pairs).reset_index()


def _cosines_between_layers(by_layer: dict[int, Sweep]) -> Estimate:
    """Each fold's fit leaves out one block of rows, which makes the fits a jackknife."""
    directions = np.stack([sweep.directions for sweep in by_layer.values()], axis=1)
    by_fold = cosines(directions, directions).reshape(len(directions), -1)
    return jackknife(by_fold.mean(0), by_fold)
