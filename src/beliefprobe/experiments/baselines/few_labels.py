"""The centroid classifier against the number of labels, beside the text controls on the same ones.

A point on the curve uses no label but those drawn for it: they also choose the layer, and the
settings of the bag of words.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from beliefprobe.config.paper import PAPER_GRID
from beliefprobe.experiments.baselines.tables import FEW_LABELS
from beliefprobe.pipeline.controls import control_probes
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.pipeline.result_rows import count_columns, tabulate
from beliefprobe.probes import centroid
from beliefprobe.probes.base import Probe, Scores, Setting, Training
from beliefprobe.probes.cv_split import CVSplit, rank_in_class
from beliefprobe.probes.nested import held_out_scores, validate
from beliefprobe.stats.auc import FoldedAuc, auc
from beliefprobe.stats.combined import mean_of_draws
from beliefprobe.stats.intervals import columns

Draw = dict[int, np.ndarray]
"""For each fold that is tested, the rows of other folds whose labels are known."""


def few_label_curve(data: ProbedData, sizes: Sequence[int], draws: int, seed: int) -> pd.DataFrame:
    """Builds the table `few_labels`, whose last point has all the training folds' labels."""
    split = data.split
    if split.status != "ok":
        return tabulate([{"method": "centroid"} | count_columns(split)], FEW_LABELS)
    training_sizes = [int((split.folds != fold).sum()) for fold in split.fold_numbers]
    sizes = sorted({size for size in sizes if size < min(training_sizes)})
    drawn = [draw_labels(split, size, [seed, index]) for size in sizes for index in range(draws)]

    def curve(on_few: Scores, on_all: np.ndarray) -> list[FoldedAuc]:
        by_size = on_few.reshape(len(sizes), draws, len(split.folds))
        means = [mean_of_draws([split.auc(scores) for scores in by_draw]) for by_draw in by_size]
        return [*means, split.auc(on_all)]

    layers = map(data.states, data.store.layers)
    by_centroid = curve(
        fit_on_few(centroid.score, PAPER_GRID, layers, split, drawn),
        data.scores(centroid.score, PAPER_GRID)[0],
    )
    by_control = {
        name: curve(
            fit_on_few(probe, grid, [features], split, drawn),
            validate(probe, grid, features, split).scores,
        )
        for name, (probe, grid, features) in control_probes(data.examples, data.position).items()
    }
    rows, counts = [], [*sizes, round(np.mean(training_sizes))]
    for index, centroid_auc in enumerate(by_centroid):
        about = {"labels": counts[index], "all_labels": index == len(sizes)} | count_columns(split)
        rows.append(about | {"method": "centroid"} | columns("auc", centroid_auc.interval()))
        for name, aucs in by_control.items():
            row = about | {"method": name} | columns("auc", aucs[index].interval())
            rows.append(row | columns("lead", centroid_auc.minus(aucs[index])))
    return tabulate(rows, FEW_LABELS).astype({"labels": "Int64"})


def draw_labels(split: CVSplit, size: int, seed: list[int]) -> Draw:
    """Draws rows for each fold apart. The classes take turns for as long as both last."""
    drawn = {}
    for fold in split.fold_numbers:
        rng = np.random.default_rng([*seed, fold])
        order = rng.permutation(np.flatnonzero(split.folds != fold))
        turns = rank_in_class(split.correct[order])
        drawn[fold] = order[turns.argsort(stable=True)[:size]]
    return drawn


def fit_on_few(
    probe: Probe,
    grid: Sequence[Setting],
    candidates: Iterable[Any],
    split: CVSplit,
    drawn: Sequence[Draw],
) -> Scores:
    """Scores each fold for each draw, with the features and setting that the drawn rows chose."""
    scores = np.empty((len(drawn), len(split.folds)))
    best: dict[tuple[int, int], float] = {}
    for features in candidates:
        for index, draw in enumerate(drawn):
            for fold, rows in draw.items():
                few, test = split.take(rows), split.folds == fold
                aucs = _inner_aucs(probe, grid, features[rows], few)
                if aucs.max() > best.get((index, fold), -1):
                    best[index, fold] = aucs.max()
                    training = Training(features[rows], few.correct, few.groups)
                    setting = grid[int(aucs.argmax())]
                    scores[index, test] = probe(training, features[test], [setting])[0]
    return scores


def _inner_aucs(probe: Probe, grid: Sequence[Setting], features: Any, few: CVSplit) -> np.ndarray:
    """Pools each setting's AUC over the folds, as so few rows leave some folds with one class."""
    folds = [fold for fold in few.fold_numbers if len(set(few.correct[few.folds != fold])) == 2]
    tested = np.isin(few.folds, folds)
    if len(set(few.correct[tested])) < 2:
        return np.zeros(len(grid))
    held_out = [[fold] for fold in folds]
    scores = np.fmax.reduce(held_out_scores(probe, grid, features, few, held_out))
    return np.array([auc(by_setting[tested], few.correct[tested]) for by_setting in scores])
