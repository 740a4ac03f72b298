"""Each data set's probe, bag of words and length, tested on every other data set."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import pandas as pd

from beliefprobe.experiments.readout import (
    PAPER_C,
    PLS_5,
    Row,
    counted,
    judged,
    tabulate,
    with_interval,
)
from beliefprobe.experiments.text_rivals import tuned_words
from beliefprobe.experiments.transfer.names import OTHERS
from beliefprobe.experiments.transfer.stack import Stack
from beliefprobe.geometry.intervals import columns
from beliefprobe.probes import logistic, pls
from beliefprobe.probes.base import Probe, Setting, settings_of
from beliefprobe.probes.design import Design
from beliefprobe.probes.nested import validate
from beliefprobe.stages.job import Job
from beliefprobe.stages.subsets import lengths_read
from beliefprobe.stats.combined import mean_of

METHODS = ["full", "full_tuned", "pls", "bag_of_words", "length"]
STRENGTHS = settings_of({"C": [0.001, 0.01, 0.1, 1.0]})
CONTRASTS = [
    *(("pls", rival) for rival in ("full", "full_tuned", "bag_of_words", "length")),
    *(("full_tuned", rival) for rival in ("bag_of_words", "length")),
]
CELLS = ["dataset", "method", "answers", "source", *with_interval("auc")]
DIFFERENCES = ["dataset", "method", "against", *with_interval("lead"), "p_value"]
ByMethod = dict[str, np.ndarray]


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
        design, own = readout.design, stack.owners == target
        on_target = {name: {m: s[own] for m, s in each.items()} for name, each in scores.items()}
        for source in readouts:
            for method in METHODS:
                if source in scores:
                    figures = judged(design, on_target[source][method])
                else:
                    figures = {"status": f"{source} has {readouts[source].design.status}"}
                cells.append({"dataset": target, "source": source, "method": method} | figures)
        if target in scores and len(scores) > 1:
            for row in _from_the_others(design, on_target.pop(target), list(on_target.values())):
                (differences if "against" in row else cells).append({"dataset": target} | row)
    return tabulate(cells, CELLS), tabulate(differences, DIFFERENCES)


def _scores(stack: Stack, source: str, words: tuple[Probe, list[Setting]]) -> ByMethod:
    """For every row of the stack, from the source's rows in the other folds."""
    readout, design = stack.readouts[source], stack.trained_on(source)
    by_layer = readout.folds_by_layer(design)
    read = lru_cache(len(by_layer))(stack.read)
    tuned = np.empty(len(design.folds))
    for layer, folds in by_layer.items():
        rows = np.isin(design.folds, folds)
        tuned[rows] = validate(logistic.score, STRENGTHS, read(layer), design).scores[rows]
    lengths = [e.examples[lengths_read(e.position)[-1]] for e in stack.readouts.values()]
    log_lengths = np.log1p(np.concatenate(lengths), dtype=float)[:, None]
    return {
        "full": readout.scores(logistic.score, [{"C": PAPER_C}], design, read)[0],
        "full_tuned": tuned,
        "pls": readout.scores(pls.score, PLS_5, design, read)[0],
        "bag_of_words": validate(*words, np.arange(len(design.folds)), design).scores,
        "length": validate(logistic.score, [{"C": 1.0}], log_lengths, design).scores,
    }


def _from_the_others(design: Design, own: ByMethod, others: list[ByMethod]) -> Iterator[Row]:
    """The mean over the other sources, and its paired differences."""
    means = {m: mean_of([design.auc(each[m]) for each in others]) for m in METHODS}
    for method, mean in means.items():
        about = {"method": method, "source": OTHERS} | counted(design)
        yield about | columns("auc", mean.interval())
    rivals = [(method, "in_domain", design.auc(own[method])) for method in METHODS]
    rivals += [(method, against, means[against]) for method, against in CONTRASTS]
    for method, against, rival in rivals:
        lead = means[method].minus(rival)
        about = {"method": method, "against": against, "p_value": lead.p_value}
        yield about | columns("lead", lead) | counted(design)
