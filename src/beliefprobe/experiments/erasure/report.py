"""What erasure did, for one model on one data set."""

from collections.abc import Iterator, Sequence
from typing import Any

from beliefprobe.experiments.steering.report import outcome
from beliefprobe.report.claims.base import Tables
from beliefprobe.report.claims.tools import usable
from beliefprobe.report.phrasing import Finding, answer, claimed

SHOWN = {"Erasure": "erasure", "Erasure while answering": "erasure_generation"}


def findings(tables: Tables, probes: Sequence[str]) -> Iterator[Finding]:
    def erased(row: Any) -> str:
        before = usable(tables["erasure"], splits="three_splits", probe="logistic", eraser="none")
        return (
            f"erasing the top PLS direction takes the AUC from {before.auc.iloc[0]:.2f} to "
            f"{claimed(row)}. Data with one planted direction keeps {row.control:.2f}."
        )

    question = "Does one direction hold all that a linear probe reads?"
    yield from answer(tables, "B7.one_direction", question, erased)
    arms = usable(tables["erasure_generation"], protocol="erase")
    question = "Does erasing it change the model's answers?"
    yield from answer(tables, "B7.answers", question, lambda _: outcome(arms))
