"""How well the score is predicted, for one model on one scored data set."""

from collections.abc import Sequence

import pandas as pd

from beliefprobe.report.claims.base import Tables
from beliefprobe.report.claims.finetune import summary_of

SHOWN = {"Predicting the score": "finetune_summary", "Error on each held-out fold": "finetune"}
NAMES = {
    "lora": "LoRA",
    "ridge": "a ridge probe on the frozen model",
    "bag_of_words": "a bag of words",
    "mean": "the training mean",
}


def findings(tables: Tables, probes: Sequence[str]) -> list[tuple[str, str]]:
    summary, question = summary_of(tables), "Can the score be predicted for held-out texts?"
    ridge = summary.loc["ridge"]
    if ridge.status != "ok":
        return [(question, f"There is no figure: {ridge.status}.")]
    errors = [f"{summary.mse[m]:.3g} for {name}" for m, name in NAMES.items() if m in summary.index]
    text = f"Mean squared error over {ridge.folds} held-out folds is {', '.join(errors)}."
    if pd.notna(ridge.correlation):
        text += (
            f" Within a fold, the probe's correlation with the score is {ridge.correlation:.2f} "
            f"({ridge.correlation_low:.2f} to {ridge.correlation_high:.2f})."
        )
    return [(question, text)]
