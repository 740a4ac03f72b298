"""C1: whether the score can be predicted for a source that training never saw."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from beliefprobe.report.claims.base import Claim
from beliefprobe.report.claims.controls import controlled
from beliefprobe.report.claims.evidence import Evidence, missing
from beliefprobe.report.claims.thresholds import above, below
from beliefprobe.report.rows import Tables, estimate_of, usable
from beliefprobe.stats.intervals import cross_validated_interval

PAPER = "1.94 (Llama-3.2-1B-Instruct, 645 assertiveness texts)"
CONTROLS = ["length", "bag_of_words"]
MIN_ERROR = 1e-12
NO_SIGNAL = "the ridge probe does not follow held-out scores"


def unless_no_signal(evidence: Evidence, correlation_low: float) -> Evidence:
    """Drops a pattern that was found where the scores might as well have been shuffled."""
    if correlation_low > 0 or not evidence.shows_pattern:
        return evidence
    return evidence.undecided(NO_SIGNAL)


def summary_by_method(tables: Tables) -> pd.DataFrame:
    """Returns `finetune_summary`, indexed by method."""
    return tables["finetune_summary"].set_index("method")


def _signal(tables: Tables, probes: Sequence[str]) -> Evidence:
    ridge = summary_by_method(tables).loc["ridge"]
    if pd.isna(ridge.correlation):
        return missing("too few held-out texts" if ridge.status == "ok" else str(ridge.status))
    return above(estimate_of(ridge, "correlation"))


def _beats(method: str, baseline: str, tables: Tables, probes: Sequence[str]) -> Evidence | None:
    summary = summary_by_method(tables)
    if method not in summary.index:
        return None
    if (table := usable(tables["finetune"])).empty:
        return missing(summary.status[method])
    errors = {name: rows.mse.to_numpy() for name, rows in table.groupby("method")}
    change = cross_validated_interval(errors[method] - errors[baseline])
    baseline_error = summary.mse[baseline]
    evidence = below(change).showing(change.shifted(baseline_error), baseline_error)
    # As ratios, so that the margin does not depend on the scores' unit.
    logs = {name: np.log(np.maximum(mse, MIN_ERROR)) for name, mse in errors.items()}
    differences = {name: cross_validated_interval(logs[name] - logs[method]) for name in CONTROLS}
    return unless_no_signal(controlled(evidence, differences), summary.correlation_low["ridge"])


def _best_epoch(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    summary = summary_by_method(tables)
    if "lora" not in summary.index or summary.status["lora"] != "ok":
        return None
    return Evidence("measured", summary.mse_best_epoch["lora"], control=summary.mse["lora"])


def _rule(method: str, baseline: str) -> str:
    return (
        f"`value` is the MSE of {method}, as the unweighted mean over held-out folds, and "
        f"`control` that of {baseline}. The interval is that of their paired difference, placed "
        "around `value`. Supported if it lies below `control` and C1.signal holds, and it beats "
        "length and a bag of words in the logarithm of MSE; contradicted if it lies above."
    )


CLAIMS = [
    Claim(
        id="C1.signal",
        says="The frozen model's states follow the score within a held-out source",
        rule="`value` is the correlation of the ridge probe's predictions with the scores, within "
        "each held-out fold and source. Supported if its interval lies above 0. No other C claim "
        "is supported without it.",
        judge=_signal,
    ),
    Claim(
        id="C1.lora",
        says="LoRA predicts a held-out source's scores better than the training mean",
        paper_value=PAPER,
        rule=_rule("LoRA", "the training mean"),
        judge=partial(_beats, "lora", "mean"),
    ),
    Claim(
        id="C1.ridge",
        says="A ridge probe predicts a held-out source's scores better than the training mean",
        rule=_rule("the ridge probe", "the training mean"),
        judge=partial(_beats, "ridge", "mean"),
    ),
    Claim(
        id="C1.gain",
        says="LoRA predicts better than a ridge probe on the frozen model",
        rule=_rule("LoRA", "the ridge probe"),
        judge=partial(_beats, "lora", "ridge"),
    ),
    Claim(
        id="C1.best_epoch",
        says="LoRA's MSE when the held-out source chooses the epoch, as in the paper",
        paper_value=PAPER,
        rule="`value` is the mean of each fold's least held-out MSE over epochs, which flatters, "
        "and `control` the MSE at the epoch chosen in training. Only measured.",
        judge=_best_epoch,
    ),
]
