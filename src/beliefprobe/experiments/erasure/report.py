"""What erasure did, for one model on one data set."""

from collections.abc import Iterator, Sequence
from typing import Any

from beliefprobe.experiments.steering.report import describe_change
from beliefprobe.report.findings import Finding, answer, bracketed
from beliefprobe.report.rows import Tables, usable
from beliefprobe.report.section import Section


def findings(tables: Tables, probes: Sequence[str]) -> Iterator[Finding]:
    """Yields what erasure does to a probe, and to the model's answers."""

    def erased(row: Any) -> str:
        before = usable(tables["erasure"], splits="three_splits", probe="logistic", eraser="none")
        return (
            f"erasing the top PLS direction takes the AUC from {before.auc.iloc[0]:.2f} to "
            f"{bracketed(row)}. Data with one planted direction keeps {row.control:.2f}."
        )

    question = "Does one direction hold all that a linear probe reads?"
    yield from answer(tables, "B7.one_direction", question, erased)
    arms = usable(tables["erasure_generation"], protocol="erase")
    question = "Does erasing it change the model's answers?"
    yield from answer(tables, "B7.answers", question, lambda _: describe_change(arms))


SECTION = Section(
    findings=findings,
    tables={"Erasure": "erasure", "Erasure while answering": "erasure_generation"},
)
