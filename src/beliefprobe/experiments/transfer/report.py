"""What transfers onto one model and data set."""

from collections.abc import Iterator, Sequence

from beliefprobe.report.claims.base import Tables
from beliefprobe.report.phrasing import Finding, answer, claimed

SHOWN = {
    "Transfer from other data sets": "transfer",
    "Transfer from other data sets, paired differences": "transfer_differences",
    "Transfer from other models": "model_transfer",
    "Transfer from other models, paired differences": "model_transfer_differences",
    "Size and depth": "scaling",
    "Generation gap": "generation_gap",
}
QUESTIONS = {
    "A11.transfer": "Does the probe of every other task work here?",
    "B12.domain_specific": "Does the probe of every other data set fall to chance here?",
    "B8.model_transfer": "Does every other model's probe work on this one, through a linear map?",
}


def findings(tables: Tables, probes: Sequence[str]) -> Iterator[Finding]:
    for claim, question in QUESTIONS.items():
        yield from answer(tables, claim, question)
    yield from answer(
        tables,
        "B11.generation_gap",
        "Are its own answers harder to judge than given ones?",
        lambda row: f"the gap in AUC is {claimed(row, '+')}; {row.note}.",
    )
