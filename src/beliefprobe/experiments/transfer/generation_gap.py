"""The generation gap: a probe on given answers, beside one on the model's own."""

import numpy as np
import pandas as pd

from beliefprobe.config.paper import PAPER_GRID
from beliefprobe.engine.job import Job
from beliefprobe.experiments.transfer.stack import Stack
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.pipeline.result_rows import count_columns, tabulate, with_interval
from beliefprobe.probes import pls
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.stats.combined import unpaired_difference
from beliefprobe.stats.intervals import columns

COLUMNS = ["method", "given", *with_interval("auc", "gap")]


def run(job: Job) -> None:
    positions = dict.fromkeys(["given", "own"], "response_end")
    table = generation_gap(Stack.load(job.inputs, positions, job.settings))
    job.save("generation_gap", table.assign(given=job.settings["given"]))


def generation_gap(stack: Stack) -> pd.DataFrame:
    """`gap` is each row's AUC less that of the probe that is trained and tested on own answers."""
    given, own = stack.datasets["given"], stack.datasets["own"]
    for name, data in stack.datasets.items():
        if (status := data.split.status) != "ok":
            row = count_columns(data.split) | {
                "method": name,
                "status": f"{name} answers: {status}",
            }
            return tabulate([row], COLUMNS)
    moved = given.scores(pls.score, PAPER_GRID, stack.trained_on("given"), stack.read)[0]
    found = {
        "own": (own.split, own.scores(pls.score, PAPER_GRID)[0]),
        "given": (given.split, moved[stack.owners == "given"]),
        "given_to_own": (own.split, moved[stack.owners == "own"]),
    }
    if (fewer := _as_few(given, own.split)).status == "ok":
        found["given_as_few"] = given.split, given.scores(pls.score, PAPER_GRID, fewer)[0]
    aucs = {method: split.auc(scores) for method, (split, scores) in found.items()}
    rows = []
    for method, (split, _) in found.items():
        interval = aucs[method].interval()
        rows.append({"method": method} | columns("auc", interval) | count_columns(split))
        if method == "given_to_own":
            rows[-1] |= columns("gap", aucs[method].minus(aucs["own"]))
        elif method != "own":
            rows[-1] |= columns("gap", unpaired_difference(interval, aucs["own"].interval()))
    return tabulate(rows, COLUMNS)


def _as_few(given: ProbedData, own: CVSplit) -> CVSplit:
    """With no more labels in each class than the own answers have. Rows are in random order."""
    correct, wrong = given.split.correct, ~given.split.correct
    kept = np.where(
        correct, correct.cumsum() <= own.correct.sum(), wrong.cumsum() <= (~own.correct).sum()
    )
    return given.split.only(kept)
