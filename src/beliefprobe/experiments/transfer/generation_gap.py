"""The generation gap: a probe on given answers, beside one on the model's own."""

import numpy as np
import pandas as pd

from beliefprobe.config.paper import PAPER_GRID
from beliefprobe.engine.job import Job
from beliefprobe.experiments.transfer.specs import GenerationGapSpec, ProbedDataset
from beliefprobe.experiments.transfer.stack import Stack
from beliefprobe.experiments.transfer.tables import GENERATION_GAP
from beliefprobe.pipeline.result_rows import count_columns, tabulate
from beliefprobe.probes import pls
from beliefprobe.probes.cv_split import CVSplit, rank_in_class
from beliefprobe.stats.combined import unpaired_difference
from beliefprobe.stats.intervals import columns


def run(job: Job, spec: GenerationGapSpec) -> None:
    """Saves the table `generation_gap`."""
    members = [
        ProbedDataset(name="given", position="response_end", probed=spec.given),
        ProbedDataset(name="own", position="response_end", probed=spec.own),
    ]
    table = _measure_gaps(Stack.load(members, spec.max_rows, spec.seed))
    job.save_table(GENERATION_GAP, table.assign(given=spec.given_name))


def _measure_gaps(stack: Stack) -> pd.DataFrame:
    for name, data in stack.datasets.items():
        if data.split.status != "ok":
            why = {"method": name, "status": f"{name} answers: {data.split.status}"}
            return tabulate([count_columns(data.split) | why], GENERATION_GAP)
    scored = _score(stack)
    aucs = {method: split.auc(scores) for method, (split, scores) in scored.items()}
    rows = []
    for method, (split, _) in scored.items():
        interval = aucs[method].interval()
        row = {"method": method} | columns("auc", interval) | count_columns(split)
        if method == "given_to_own":
            row |= columns("gap", aucs[method].minus(aucs["own"]))
        elif method != "own":
            row |= columns("gap", unpaired_difference(interval, aucs["own"].interval()))
        rows.append(row)
    return tabulate(rows, GENERATION_GAP)


def _score(stack: Stack) -> dict[str, tuple[CVSplit, np.ndarray]]:
    """Returns the tested rows and their scores, for each way of training and testing."""
    given, generated = stack.datasets["given"], stack.datasets["own"]
    from_given = given.scores(pls.score, PAPER_GRID, stack.trained_on("given"), stack.states)[0]
    scored = {
        "own": (generated.split, generated.scores(pls.score, PAPER_GRID)[0]),
        "given": (given.split, from_given[stack.rows_of("given")]),
        "given_to_own": (generated.split, from_given[stack.rows_of("own")]),
    }
    as_few = _with_as_few_labels(given.split, generated.split)
    if as_few.status == "ok":
        scored["given_as_few"] = given.split, given.scores(pls.score, PAPER_GRID, as_few)[0]
    return scored


def _with_as_few_labels(split: CVSplit, other: CVSplit) -> CVSplit:
    """Keeps no more labels in each class than `other` has. Rows are in random order."""
    allowed = np.where(split.correct, other.correct.sum(), (~other.correct).sum())
    return split.only(rank_in_class(split.correct) <= allowed)
