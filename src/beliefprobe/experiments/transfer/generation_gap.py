"""The generation gap: a probe on given answers, beside one on the model's own."""

import numpy as np
import pandas as pd

from beliefprobe.engine.job import Job
from beliefprobe.experiments.transfer.stack import Stack
from beliefprobe.pipeline.probed_data import PLS_5, Readout, counted, tabulate, with_interval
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
    given, own = stack.readouts["given"], stack.readouts["own"]
    for name, readout in stack.readouts.items():
        if (status := readout.design.status) != "ok":
            row = counted(readout.design) | {"method": name, "status": f"{name} answers: {status}"}
            return tabulate([row], COLUMNS)
    moved = given.scores(pls.score, PLS_5, stack.trained_on("given"), stack.read)[0]
    found = {
        "own": (own.design, own.scores(pls.score, PLS_5)[0]),
        "given": (given.design, moved[stack.owners == "given"]),
        "given_to_own": (own.design, moved[stack.owners == "own"]),
    }
    if (fewer := _as_few(given, own.design)).status == "ok":
        found["given_as_few"] = given.design, given.scores(pls.score, PLS_5, fewer)[0]
    aucs = {method: design.auc(scores) for method, (design, scores) in found.items()}
    rows = []
    for method, (design, _) in found.items():
        interval = aucs[method].interval()
        rows.append({"method": method} | columns("auc", interval) | counted(design))
        if method == "given_to_own":
            rows[-1] |= columns("gap", aucs[method].minus(aucs["own"]))
        elif method != "own":
            rows[-1] |= columns("gap", unpaired_difference(interval, aucs["own"].interval()))
    return tabulate(rows, COLUMNS)


def _as_few(given: Readout, own: CVSplit) -> CVSplit:
    """With no more labels in each class than the own answers have. Rows are in random order."""
    correct, wrong = given.design.correct, ~given.design.correct
    kept = np.where(
        correct, correct.cumsum() <= own.correct.sum(), wrong.cumsum() <= (~own.correct).sum()
    )
    return given.design.only(kept)
