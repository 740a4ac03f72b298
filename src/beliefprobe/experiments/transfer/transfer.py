"""Each data set's probes and text controls, tested on every other data set."""

from collections.abc import Collection, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float

from beliefprobe.config.paper import PAPER_C, PAPER_GRID
from beliefprobe.engine.job import Job
from beliefprobe.experiments.transfer.specs import TransferSpec
from beliefprobe.experiments.transfer.stack import Stack
from beliefprobe.experiments.transfer.tables import TRANSFER, TRANSFER_DIFFERENCES
from beliefprobe.pipeline.controls import control_probes
from beliefprobe.pipeline.result_rows import Row, count_columns, tabulate
from beliefprobe.probes import logistic, pls
from beliefprobe.probes.base import Probe, Setting, Training, settings_of
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.probes.nested import validate
from beliefprobe.stats.auc import FoldedAuc, auc
from beliefprobe.stats.combined import with_units
from beliefprobe.stats.intervals import columns

PROBES = ["full", "full_tuned", "pls"]
TUNED_GRID = settings_of({"C": [0.001, 0.01, 0.1, 1.0]})
ByMethod = dict[str, FoldedAuc]
Controls = dict[str, tuple[Probe, list[Setting], Any]]
FoldScores = Float[np.ndarray, "fold row"]
"""Every row's score from each fit, which leaves one fold of the source out."""


def run(job: Job, spec: TransferSpec) -> None:
    """Saves the tables `transfer` and `transfer_differences`."""
    stack = Stack.load(spec.datasets, spec.max_rows, spec.seed)
    cells, differences = _transfer(stack, spec.pairs)
    job.save_table(TRANSFER, cells.assign(answers=spec.answers))
    job.save_table(TRANSFER_DIFFERENCES, differences)


def _transfer(stack: Stack, pairs: Collection[Sequence[str]]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Moves each method both ways between the data sets of each pair."""
    datasets, controls = stack.datasets, _controls(stack)
    usable = [name for name, data in datasets.items() if data.split.status == "ok"]
    scores = {source: _scores(stack, source, controls) for source in usable}
    in_domain = {name: _test_on(stack, name, name, scores[name]) for name in usable}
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
        aucs = _test_on(stack, source, target, scores[source])
        for method, on_target in aucs.items():
            cell = about | {"method": method} | columns("auc", on_target.interval())
            cells.append(cell | columns("source_auc", in_domain[source][method].interval()))
        if source != target:
            differences += [about | row for row in _differences(aucs, in_domain[target])]
    return tabulate(cells, TRANSFER), tabulate(differences, TRANSFER_DIFFERENCES)


def _test_on(stack: Stack, source: str, target: str, scores: dict[str, FoldScores]) -> ByMethod:
    data, rows = stack.datasets[target], stack.rows_of(target)
    fits = np.searchsorted(stack.split.fold_numbers, data.split.folds)
    unseen = ~data.examples.group.isin(stack.datasets[source].examples.group).to_numpy()
    return {
        method: moved_auc(data.split, by_fit[:, rows], fits, unseen)
        for method, by_fit in scores.items()
    }


def moved_auc(
    split: CVSplit, scores: FoldScores, fits: np.ndarray, unseen: np.ndarray
) -> FoldedAuc:
    """Computes a source's AUC on the target, with an interval that allows for the source's luck.

    `fits` says which fit tests each row, and `unseen` which rows the source does not have.
    A source's luck is the same for all the target's rows, so they cannot show it. The fits are a
    jackknife of the source, and their spread on the unseen rows does.
    """
    held_out = split.auc(scores[fits, np.arange(len(fits))])
    luck = np.zeros(len(scores))
    if split.only(unseen).status == "ok":
        aucs = np.array([auc(of_fit[unseen], split.correct[unseen]) for of_fit in scores])
        luck = (aucs - aucs.mean()) * np.sqrt(1 - 1 / len(aucs))
    return with_units(held_out, luck)


def _controls(stack: Stack) -> Controls:
    """Builds the controls on all rows. Where only some sets have responses, a prompt stands in."""
    examples = pd.concat([data.examples for data in stack.datasets.values()], ignore_index=True)
    if "source" in examples:
        examples["source"] = examples.source.fillna("")
    positions = np.array([stack.datasets[name].position for name in stack.dataset_of_row], str)
    answered = positions == "response_end"
    examples["response"] = examples.response.where(answered, examples.prompt)
    examples["response_length"] = examples.response_length.where(answered, examples.prompt_length)
    return control_probes(examples, "response_end" if answered.any() else "prompt_end")


def _scores(stack: Stack, source: str, controls: Controls) -> dict[str, FoldScores]:
    """Fits every method on the source, once without each fold, and scores all rows of all sets."""
    split = stack.trained_on(source)
    folds = split.fold_numbers
    scores = {method: np.empty((len(folds), len(split.folds))) for method in (*PROBES, *controls)}

    def fit(
        method: str, probe: Probe, grid: list[Setting], features: Any, tested: list[int]
    ) -> None:
        chosen = np.zeros(len(folds), int)
        if len(grid) > 1:
            # One row of each fold beside the source's, as a fold without rows would get no choice.
            _, first_of_fold = np.unique(split.folds, return_index=True)
            rows = np.union1d(np.flatnonzero(split.labelled), first_of_fold)
            chosen = validate(probe, grid, features[rows], split.take(rows)).inner.argmax(1)
        for index in map(folds.index, tested):
            train = split.labelled & (split.folds != folds[index])
            training = Training(features[train], split.correct[train], split.groups[train])
            scores[method][index] = probe(training, features, [grid[chosen[index]]])[0]

    for layer, its_folds in stack.datasets[source].folds_by_layer(split).items():
        states = stack.states(layer)
        fit("full", logistic.score, [{"C": PAPER_C}], states, its_folds)
        fit("full_tuned", logistic.score, TUNED_GRID, states, its_folds)
        fit("pls", pls.score, PAPER_GRID, states, its_folds)
    for method, control in controls.items():
        fit(method, *control, folds)
    return scores


def _differences(moved: ByMethod, in_domain: ByMethod) -> Iterator[Row]:
    """Compares each method with the target's own, and the better probes with the other methods."""
    comparisons = [(method, "in_domain", in_domain[method]) for method in moved]
    comparisons += [("pls", name, moved[name]) for name in moved if name != "pls"]
    comparisons += [("full_tuned", name, moved[name]) for name in moved if name not in PROBES]
    for method, against, other in comparisons:
        row = {"method": method, "against": against} | columns("lead", moved[method].minus(other))
        yield row | {"p_value": moved[method].p_value_against(other)}
