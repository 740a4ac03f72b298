"""How well the score is predicted, for one model on one scored data set."""

from collections.abc import Iterator, Sequence
from typing import Any

from beliefprobe.experiments.finetune.claims import summary_by_method
from beliefprobe.report.findings import Finding, answer, bracketed
from beliefprobe.report.rows import Tables
from beliefprobe.report.section import Section

NAMES = {
    "lora": "LoRA",
    "ridge": "a ridge probe on the frozen model",
    "bag_of_words": "a bag of words",
    "mean": "the training mean",
}


def findings(tables: Tables, probes: Sequence[str]) -> Iterator[Finding]:
    """Yields whether the states follow the score, and whether it can be predicted."""
    summary = summary_by_method(tables)

    def errors(row: Any) -> str:
        means = [
            f"{summary.mse[method]:.3g} for {name}"
            for method, name in NAMES.items()
            if method in summary.index
        ]
        folds = summary.folds["ridge"]
        return f"mean squared error over {folds} held-out folds is {', '.join(means)}."

    def correlation(row: Any) -> str:
        return f"within a fold, the ridge probe's correlation with the score is {bracketed(row)}."

    yield from answer(tables, "C1.signal", "Do the model's states follow the score?", correlation)
    claim = "C1.lora" if "lora" in summary.index else "C1.ridge"
    yield from answer(tables, claim, "Can the score be predicted for held-out texts?", errors)


SECTION = Section(
    findings=findings,
    tables={"Predicting the score": "finetune_summary", "Error on each held-out fold": "finetune"},
)
