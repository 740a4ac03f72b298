"""C1: whether the score can be predicted for a source that training never saw."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from beliefprobe.experiments.finetune.held_out import over_folds
from beliefprobe.report.claims.base import Claim, Evidence, Judge, Tables, above, below, missing
from beliefprobe.report.claims.leads import controlled

PAPER = "1.94 (Llama-3.2-1B-Instruct, 645 assertiveness texts)"
CONTROLS = ["length", "bag_of_words"]
MIN_ERROR = 1e-12
NO_SIGNAL = "the ridge probe does not follow held-out scores"


def unless_no_signal(evidence: Evidence, correlation_low: float) -> Evidence:
    """Nothing is supported, or explained, where the scores might as well have been shuffled."""
    if correlation_low > 0 or evidence.verdict not in ("supported", "explained_by_control"):
        return evidence
    return evidence.undecided(NO_SIGNAL)


def summary_of(tables: Tables) -> pd.DataFrame:
    return tables["finetune_summary"].set_index("method")


def _signal(tables: Tables, probes: Sequence[str]) -> Evidence:
    ridge = summary_of(tables).loc["ridge"]
    if pd.isna(ridge.correlation):
        return missing("too few held-out texts" if ridge.status == "ok" else str(ridge.status))
    return above(*ridge[["correlation", "correlation_low", "correlation_high"]])


def _beats(method: str, rival: str) -> Judge:
    def judge(tables: Tables, probes: Sequence[str]) -> Evidence | None:
        summary = summary_of(tables)
        if method not in summary.index:
            return None
        table = tables["finetune"].query("status == 'ok'")
        if table.empty:
            return missing(summary.status[method])
        errors = {name: rows.mse.to_numpy() for name, rows in table.groupby("method")}
        change, level = over_folds(errors[method] - errors[rival]), summary.mse[rival]
        evidence = below(*change).showing(
            level + change.value, level + change.low, level + change.high, level
        )
        # As ratios, so that the margin does not depend on the scores' unit.
        logs = {name: np.log(np.maximum(mse, MIN_ERROR)) for name, mse in errors.items()}
        leads = {name: over_folds(logs[name] - logs[method]) for name in CONTROLS}
        evidence = controlled(evidence, leads)
        return unless_no_signal(evidence, summary.correlation_low["ridge"])

    return judge


def _best_epoch(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    summary = summary_of(tables)
    if "lora" not in summary.index or summary.status["lora"] != "ok":
        return None
    return Evidence("measured", summary.mse_best_epoch["lora"], control=summary.mse["lora"])


def _rule(method: str, rival: str) -> str:
    return (
        f"`value` is the MSE of {method}, as the unweighted mean over held-out folds, and "
        f"`control` that of {rival}. The interval is that of their paired difference, placed "
        "around `value`. Supported if it lies below `control` and C1.signal holds, and it beats "
        "length and a bag of words in the logarithm of MSE; contradicted if it lies above."
    )


CLAIMS = [
    Claim(
        "C1.signal",
        "The frozen model's states follow the score within a held-out source",
        "",
        "`value` is the correlation of the ridge probe's predictions with the scores, within each "
        "held-out fold and source. Supported if its interval lies above 0. No other C claim is "
        "supported without it.",
        _signal,
        needs_signal=False,
    ),
    Claim(
        "C1.lora",
        "LoRA predicts a held-out source's scores better than the training mean",
        PAPER,
        _rule("LoRA", "the training mean"),
        _beats("lora", "mean"),
        needs_signal=False,
    ),
    Claim(
        "C1.ridge",
        "A ridge probe predicts a held-out source's scores better than the training mean",
        "",
        _rule("the ridge probe", "the training mean"),
        _beats("ridge", "mean"),
        needs_signal=False,
    ),
    Claim(
        "C1.gain",
        "LoRA predicts better than a ridge probe on the frozen model",
        "",
        _rule("LoRA", "the ridge probe"),
        _beats("lora", "ridge"),
        needs_signal=False,
    ),
    Claim(
        "C1.best_epoch",
        "LoRA's MSE when the held-out source chooses the epoch, as in the paper",
        PAPER,
        "`value` is the mean of each fold's least held-out MSE over epochs, which flatters, and "
        "`control` the MSE at the epoch chosen in training. Only measured.",
        _best_epoch,
        needs_signal=False,
    ),
]
