"""How well the score is predicted, for one model on one scored data set."""

from collections.abc import Iterator, Sequence
from typing import Any

from beliefprobe.experiments.finetune.claims import summary_of
from beliefprobe.report.claims.base import Tables
from beliefprobe.report.phrasing import Finding, answer, claimed

SHOWN = {"Predicting the score": "finetune_summary", "Error on each held-out fold": "finetune"}
NAMES = {
    "lora": "LoRA",
    "ridge": "a ridge probe on the frozen model",
    "bag_of_words": "a bag of words",
    "mean": "the training mean",
}


def findings(tables: Tables, probes: Sequence[str]) -> Iterator[Finding]:
    summary = summary_of(tables)

    def errors(row: Any) -> str:
        means = [
            f"{summary.mse[m]:.3g} for {name}" for m, name in NAMES.items() if m in summary.index
        ]
        folds = summary.folds["ridge"]
        return f"mean squared error over {folds} held-out folds is {', '.join(means)}."

    def correlation(row: Any) -> str:
        return f"within a fold, the ridge probe's correlation with the score is {claimed(row)}."

    yield from answer(tables, "C1.signal", "Do the model's states follow the score?", correlation)
    claim = "C1.lora" if "lora" in summary.index else "C1.ridge"
    yield from answer(tables, claim, "Can the score be predicted for held-out texts?", errors)
