"""Each data set's probes and text controls, tested on every other data set."""

from collections.abc import Collection, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float

from beliefprobe.config.paper import PAPER_C, PAPER_GRID
from beliefprobe.engine.job import Job
from beliefprobe.experiments.transfer.stack import Stack
from beliefprobe.pipeline.controls import control_probes
from beliefprobe.pipeline.result_rows import Row, count_columns, tabulate, with_interval
from beliefprobe.probes import logistic, pls
from beliefprobe.probes.base import Probe, Setting, Training, settings_of
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.probes.nested import validate
from beliefprobe.stats.auc import FoldedAuc, auc
from beliefprobe.stats.combined import with_units
from beliefprobe.stats.intervals import columns

PROBES = ["full", "full_tuned", "pls"]
STRENGTHS = settings_of({"C": [0.001, 0.01, 0.1, 1.0]})
CELLS = ["dataset", "method", "answers", "source", *with_interval("auc", "source_auc")]
DIFFERENCES = ["dataset", "source", "method", "against", *with_interval("lead"), "p_value"]
ByMethod = dict[str, FoldedAuc]
Controls = dict[str, tuple[Probe, list[Setting], Any]]
FoldScores = Float[np.ndarray, "fold row"]
"""Every row's score from each fit, which leaves one fold of the source out."""


def run(job: Job) -> None:
    stack = Stack.load(job.inputs["sets"], dict(job.settings["positions"]), job.settings)
    cells, differences = transfer(stack, job.settings["pairs"])
    job.save("transfer", cells.assign(answers=job.settings["answers"]))
    job.save("transfer_differences", differences)


def transfer(stack: Stack, pairs: Collection[Sequence[str]]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Moves each method both ways between the data sets of each pair."""
    datasets, controls = stack.datasets, _controls(stack)
    usable = [name for name, data in datasets.items() if data.split.status == "ok"]
    scores = {source: _scores(stack, source, controls) for source in usable}
    at_home = {name: _tested(stack, name, name, scores[name]) for name in usable}
    allowed = {frozenset(pair) for pair in pairs}
    cells: list[Row] = []
    differences: list[Row] = []
    for target, source in product(datasets, repeat=2):
        if source != target and frozenset([source, target]) not in allowed:
            continue
        about = {"dataset": target, "source": source} | count_columns(datasets[target].split)
        if not {source, target} <= scores.keys():
            if target in scores:
                about["status"] = f"{source} has {datasets[source].split.status}"
            cells += [about | {"method": method} for method in (*PROBES, *controls)]
            continue
        aucs = _tested(stack, source, target, scores[source])
        for method, found in aucs.items():
            cell = about | {"method": method} | columns("auc", found.interval())
            cells.append(cell | columns("source_auc", at_home[source][method].interval()))
        if source != target:
            differences += [about | row for row in _differences(aucs, at_home[target])]
    return tabulate(cells, CELLS), tabulate(differences, DIFFERENCES)


def _tested(stack: Stack, source: str, target: str, scores: dict[str, FoldScores]) -> ByMethod:
    data, rows = stack.datasets[target], stack.owners == target
    fits = np.unique(stack.split.folds, return_inverse=True)[1][rows]
    unseen = ~data.examples.group.isin(stack.datasets[source].examples.group).to_numpy()
    return {
        method: moved_auc(data.split, by_fit[:, rows], fits, unseen)
        for method, by_fit in scores.items()
    }


def moved_auc(
    split: CVSplit, scores: FoldScores, fits: np.ndarray, unseen: np.ndarray
) -> FoldedAuc:
    """`fits` says which fit tests each row, and `unseen` which rows the source does not have.

    A source's luck is the same for all the target's rows, so they cannot show it. The fits are a
    jackknife of the source, and their spread on the unseen rows does.
    """
    held_out = split.auc(scores[fits, np.arange(len(fits))])
    luck = np.zeros(len(scores))
    if split.only(unseen).status == "ok":
        aucs = np.array([auc(each[unseen], split.correct[unseen]) for each in scores])
        luck = (aucs - aucs.mean()) * np.sqrt(1 - 1 / len(aucs))
    return with_units(held_out, luck)


def _controls(stack: Stack) -> Controls:
    """The controls over all sets' rows. Where only some have responses, a prompt stands in."""
    examples = pd.concat([data.examples for data in stack.datasets.values()], ignore_index=True)
    if "source" in examples:
        examples["source"] = examples.source.fillna("")
    answered = np.array([stack.datasets[name].position == "response_end" for name in stack.owners])
    examples["response"] = examples.response.where(answered, examples.prompt)
    examples["response_length"] = examples.response_length.where(answered, examples.prompt_length)
    return control_probes(examples, "response_end" if answered.any() else "prompt_end")


def _scores(stack: Stack, source: str, controls: Controls) -> dict[str, FoldScores]:
    split = stack.trained_on(source)
    folds = split.fold_numbers
    scores = {method: np.empty((len(folds), len(split.folds))) for method in (*PROBES, *controls)}

    def fit(method: str, probe: Probe, grid: list[Setting], features: Any, some: list[int]) -> None:
        chosen = np.zeros(len(folds), int)
        if len(grid) > 1:
            # One row of each fold beside the source's, as a fold without rows would get no choice.
            rows = np.union1d(split.labelled.nonzero(), np.unique(split.folds, True)[1])
            chosen = validate(probe, grid, features[rows], split.take(rows)).inner.argmax(1)
        for index in map(folds.index, some):
            train = split.labelled & (split.folds != folds[index])
            training = Training(features[train], split.correct[train], split.groups[train])
            scores[method][index] = probe(training, features, [grid[chosen[index]]])[0]

    for layer, some in stack.datasets[source].folds_by_layer(split).items():
        states = stack.read(layer)
        fit("full", logistic.score, [{"C": PAPER_C}], states, some)
        fit("full_tuned", logistic.score, STRENGTHS, states, some)
        fit("pls", pls.score, PAPER_GRID, states, some)
    for method, control in controls.items():
        fit(method, *control, folds)
    return scores


def _differences(moved: ByMethod, at_home: ByMethod) -> Iterator[Row]:
    """Each method against the target's own, and the better probes against the other methods."""
    rivals = [(method, "in_domain", at_home[method]) for method in moved]
    rivals += [("pls", name, rival) for name, rival in moved.items() if name != "pls"]
    rivals += [("full_tuned", name, rival) for name, rival in moved.items() if name not in PROBES]
    for method, against, rival in rivals:
        about = {"method": method, "against": against}
        difference = columns("lead", moved[method].minus(rival))
        yield about | difference | {"p_value": moved[method].p_value_against(rival)}
