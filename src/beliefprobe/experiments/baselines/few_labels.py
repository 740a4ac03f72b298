"""The centroid classifier against the number of labels, beside a bag of words on the same ones."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from beliefprobe.experiments.readout import PLS_5, Readout, counted, tabulate, with_interval
from beliefprobe.experiments.text_rivals import plain_words
from beliefprobe.geometry.intervals import columns
from beliefprobe.probes import centroid
from beliefprobe.probes.base import Probe, Scores, Setting, Training
from beliefprobe.probes.nested import held_out_scores
from beliefprobe.stats.auc import FoldedAuc
from beliefprobe.stats.combined import mean_of_draws

COLUMNS = ["method", "labels", "all_labels", *with_interval("auc", "lead")]


def few_labels(readout: Readout, sizes: Sequence[int], draws: int, seed: int) -> pd.DataFrame:
    design = readout.design
    if design.status != "ok":
        return tabulate([{"method": "centroid"} | counted(design)], COLUMNS)
    folds = np.unique(design.folds).tolist()
    training_sizes = [int((design.folds != fold).sum()) for fold in folds]
    sizes = sorted({size for size in sizes if size < min(training_sizes)})
    trials: list[Setting] = [{"labels": n, "seed": [seed, d]} for n in sizes for d in range(draws)]
    trials.append({"labels": None})

    by_centroid = readout.scores(on_few(centroid.score, PLS_5), trials)
    words = on_few(*plain_words(readout.examples, readout.position))
    places = np.arange(len(design.folds))
    by_words = np.fmax.reduce(held_out_scores(words, trials, places, design, [[f] for f in folds]))

    def curve(scores: Scores) -> list[FoldedAuc]:
        *drawn, whole = map(design.auc, scores)
        starts = range(0, len(drawn), draws)
        return [*(mean_of_draws(drawn[start : start + draws]) for start in starts), whole]

    rows, counts = [], [*sizes, round(np.mean(training_sizes))]
    for index, (own, rival) in enumerate(zip(curve(by_centroid), curve(by_words), strict=True)):
        about = {"labels": counts[index], "all_labels": index == len(sizes)} | counted(design)
        lead = columns("lead", own.minus(rival))
        rows.append(about | {"method": "centroid"} | columns("auc", own.interval()))
        rows.append(about | {"method": "bag_of_words"} | columns("auc", rival.interval()) | lead)
    return tabulate(rows, COLUMNS).astype({"labels": "Int64"})


def on_few(probe: Probe, setting: Sequence[Setting]) -> Probe:
    """The probe, scaling and PLS included, fitted on only the rows that each trial draws."""

    def score(training: Training, test: np.ndarray, trials: Sequence[Setting]) -> Scores:
        scores = []
        for trial in trials:
            rows = _draw(training, trial)
            few = Training(training.features[rows], training.labels[rows], training.groups[rows])
            scores.append(probe(few, test, setting)[0])
        return np.array(scores)

    return score


def _draw(training: Training, trial: Setting) -> np.ndarray:
    """The classes take turns for as long as both last."""
    if trial["labels"] is None:
        return np.arange(len(training.labels))
    # Seeded by the training rows too, so that folds, which share most rows, draw apart.
    rng = np.random.default_rng([*trial["seed"], int(training.groups.sum())])
    order = rng.permutation(len(training.labels))
    correct = training.labels[order]
    turns = np.where(correct, correct.cumsum(), (~correct).cumsum())
    return order[turns.argsort(stable=True)[: trial["labels"]]]
