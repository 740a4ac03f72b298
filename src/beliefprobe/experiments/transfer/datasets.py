"""Each data set's probe, bag of words and length, tested on every other data set."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float

from beliefprobe.experiments.readout import (
    PAPER_C,
    PLS_5,
    Row,
    counted,
    tabulate,
    with_interval,
)
from beliefprobe.experiments.text_rivals import tuned_words
from beliefprobe.experiments.transfer.names import OTHERS
from beliefprobe.experiments.transfer.stack import Stack
from beliefprobe.geometry.intervals import columns
from beliefprobe.probes import logistic, pls
from beliefprobe.probes.base import Probe, Setting, Training, settings_of
from beliefprobe.probes.design import Design
from beliefprobe.probes.nested import validate
from beliefprobe.stages.job import Job
from beliefprobe.stages.subsets import lengths_read
from beliefprobe.stats.auc import FoldedAuc, auc
from beliefprobe.stats.combined import mean_of, with_units

METHODS = ["full", "full_tuned", "pls", "bag_of_words", "length"]
STRENGTHS = settings_of({"C": [0.001, 0.01, 0.1, 1.0]})
CONTRASTS = [
    *(("pls", rival) for rival in ("full", "full_tuned", "bag_of_words", "length")),
    *(("full_tuned", rival) for rival in ("bag_of_words", "length")),
]
CELLS = ["dataset", "method", "answers", "source", *with_interval("auc")]
DIFFERENCES = ["dataset", "method", "against", *with_interval("lead"), "p_value"]
ByMethod = dict[str, FoldedAuc]
FoldScores = Float[np.ndarray, "fold row"]
"""Every row's score from each fit, which leaves one fold of the source out."""


def run(job: Job) -> None:
    stack = Stack.load(job.inputs["sets"], dict(job.settings["positions"]), job.settings)
    cells, differences = transfer(stack)
    job.save("transfer", cells.assign(answers=job.settings["answers"]))
    job.save("transfer_differences", differences)


def transfer(stack: Stack) -> tuple[pd.DataFrame, pd.DataFrame]:
    readouts = stack.readouts
    words = tuned_words([(each.examples, each.position) for each in readouts.values()])
    usable = [name for name, each in readouts.items() if each.design.status == "ok"]
    scores = {source: _scores(stack, source, words) for source in usable}
    cells: list[Row] = []
    differences: list[Row] = []
    for target, readout in readouts.items():
        design, rows, aucs = readout.design, stack.owners == target, {}
        fits = np.unique(stack.design.folds, return_inverse=True)[1][rows]
        for source, trained in readouts.items():
            if {source, target} <= scores.keys():
                unseen = ~readout.examples.group.isin(trained.examples.group).to_numpy()
                aucs[source] = {
                    method: moved_auc(design, each[:, rows], fits, unseen)
                    for method, each in scores[source].items()
                }
            for method in METHODS:
                cell = {"dataset": target, "source": source, "method": method} | counted(design)
                if source in aucs:
                    cell |= columns("auc", aucs[source][method].interval())
                elif target in scores:
                    cell["status"] = f"{source} has {trained.design.status}"
                cells.append(cell)
        if len(aucs) > 1:
            for row in _from_the_others(design, aucs.pop(target), list(aucs.values())):
                (differences if "against" in row else cells).append({"dataset": target} | row)
    return tabulate(cells, CELLS), tabulate(differences, DIFFERENCES)


def moved_auc(
    design: Design, scores: FoldScores, fits: np.ndarray, unseen: np.ndarray
) -> FoldedAuc:
    """`fits` says which fit tests each row, and `unseen` which rows the source does not have.

    A source's luck is the same for all the target's rows, so they cannot show it. The fits are a
    jackknife of the source, and their spread on the unseen rows does.
    """
    held_out = design.auc(scores[fits, np.arange(len(fits))])
    luck = np.zeros(len(scores))
    if design.only(unseen).status == "ok":
        aucs = np.array([auc(each[unseen], design.correct[unseen]) for each in scores])
        luck = (aucs - aucs.mean()) * np.sqrt(1 - 1 / len(aucs))
    return with_units(held_out, luck)


def _scores(stack: Stack, source: str, words: tuple[Probe, list[Setting]]) -> dict[str, FoldScores]:
    design = stack.trained_on(source)
    folds = np.unique(design.folds).tolist()
    lengths = [e.examples[lengths_read(e.position)[-1]] for e in stack.readouts.values()]
    log_lengths = np.log1p(np.concatenate(lengths), dtype=float)[:, None]
    scores = {method: np.empty((len(folds), len(design.folds))) for method in METHODS}

    def fit(method: str, probe: Probe, grid: list[Setting], features: Any, some: list[int]) -> None:
        chosen = np.zeros(len(folds), int)
        if len(grid) > 1:
            # One row of each fold beside the source's, as a fold without rows would get no choice.
            rows = np.union1d(design.labelled.nonzero(), np.unique(design.folds, True)[1])
            chosen = validate(probe, grid, features[rows], design.take(rows)).inner.argmax(1)
        for index in map(folds.index, some):
            train = design.labelled & (design.folds != folds[index])
            training = Training(features[train], design.correct[train], design.groups[train])
            scores[method][index] = probe(training, features, [grid[chosen[index]]])[0]

    for layer, some in stack.readouts[source].folds_by_layer(design).items():
        states = stack.read(layer)
        fit("full", logistic.score, [{"C": PAPER_C}], states, some)
        fit("full_tuned", logistic.score, STRENGTHS, states, some)
        fit("pls", pls.score, PLS_5, states, some)
    fit("bag_of_words", *words, np.arange(len(design.folds)), folds)
    fit("length", logistic.score, [{"C": 1.0}], log_lengths, folds)
    return scores


def _from_the_others(design: Design, own: ByMethod, others: list[ByMethod]) -> Iterator[Row]:
    """The mean over the other sources, and its paired differences."""
    means = {m: mean_of([each[m] for each in others]) for m in METHODS}
    for method, mean in means.items():
        about = {"method": method, "source": OTHERS} | counted(design)
        yield about | columns("auc", mean.interval())
    rivals = [(method, "in_domain", own[method]) for method in METHODS]
    rivals += [(method, against, means[against]) for method, against in CONTRASTS]
    for method, against, rival in rivals:
        lead = means[method].minus(rival)
        about = {"method": method, "against": against, "p_value": lead.p_value}
        yield about | columns("lead", lead) | counted(design)
