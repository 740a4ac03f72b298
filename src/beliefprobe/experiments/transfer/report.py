"""What transfers onto one model and data set."""

from collections.abc import Iterator, Sequence

from beliefprobe.report.findings import Finding, answer, bracketed
from beliefprobe.report.rows import Tables
from beliefprobe.report.section import Section

QUESTIONS = {
    "A11.transfer": "Does the probe of every other task work here?",
    "B12.domain_specific": "Does the probe of every other data set fall to chance here?",
    "B8.model_transfer": "Does every other model's probe work on this one, through a linear map?",
}


def findings(tables: Tables, probes: Sequence[str]) -> Iterator[Finding]:
    """Yields whether probes from elsewhere work here, and whether there is a generation gap."""
    for claim, question in QUESTIONS.items():
        yield from answer(tables, claim, question)
    yield from answer(
        tables,
        "B11.generation_gap",
        "Are its own answers harder to judge than given ones?",
        lambda row: f"the gap in AUC is {bracketed(row, '+')}; {row.note}.",
    )


SECTION = Section(
    findings=findings,
    tables={
        "Transfer from other data sets": "transfer",
        "Transfer from other data sets, paired differences": "transfer_differences",
        "Transfer from other models": "model_transfer",
        "Transfer from other models, paired differences": "model_transfer_differences",
        "Size and depth": "scaling",
        "Generation gap": "generation_gap",
    },
)
