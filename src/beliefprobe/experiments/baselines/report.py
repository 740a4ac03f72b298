"""How the probe compares with its baselines, for one model on one data set."""

from collections.abc import Iterator, Sequence
from typing import Any

from beliefprobe.core.controls import CONTROLS
from beliefprobe.experiments.baselines.claims import PAPER_LABELS
from beliefprobe.report.findings import Finding, answer, bracketed
from beliefprobe.report.rows import Tables
from beliefprobe.report.section import Section

QUESTIONS = {
    "B2.output_baselines": "After the answer, does the probe beat the model's own confidence?",
    "B2.semantic_entropy": "Before the answer, does the probe beat semantic entropy?",
}


def findings(tables: Tables, probes: Sequence[str]) -> Iterator[Finding]:
    """Yields whether the probe beats the model's own confidence, and needs few labels."""
    for claim, question in QUESTIONS.items():
        yield from answer(tables, claim, question, _auc_difference)
    yield from answer(tables, "B9.few_labels", f"Are {PAPER_LABELS} labels enough?", _few_labels)


def _auc_difference(row: Any) -> str:
    return f"the 8-D PLS probe's lead is {bracketed(row, '+')}; {row.note}."


def _few_labels(row: Any) -> str:
    return (
        f"the centroid reaches AUC {bracketed(row)}, and {CONTROLS[row.against]} {row.control:.2f} "
        f"on the same labels; {row.note}."
    )


SECTION = Section(
    findings=findings,
    tables={
        "Baselines, and the probe's lead over each": "baselines",
        "Few labels": "few_labels",
        "Paraphrases": "paraphrases",
        "Single SAE features": "sae",
    },
)
