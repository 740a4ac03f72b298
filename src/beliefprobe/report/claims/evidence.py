"""A verdict with the numbers behind it, and the verdicts for a measure that has no numbers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from beliefprobe.report.rows import usable
from beliefprobe.stats.intervals import Estimate
from beliefprobe.stats.verdicts import Verdict

NOT_MEASURED = "these data and settings leave it out"


@dataclass(frozen=True)
class Evidence:
    """What a claim's judge finds. It becomes a row of the table `claims`."""

    verdict: Verdict
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    control: float = np.nan
    p_value: float = np.nan
    """Of the test that decided, for Holm's correction; NaN if it is corrected already."""
    note: str = ""
    against: str = ""
    """The control or case that decided among several."""

    @property
    def shows_pattern(self) -> bool:
        """Tells whether the claimed pattern is there, be it explained by a control or not."""
        return self.verdict in ("supported", "explained_by_control")

    def showing(self, estimate: Estimate, control: float = np.nan) -> "Evidence":
        """Returns the same verdict, beside other numbers than the difference that it tested."""
        return replace(
            self, value=estimate.value, low=estimate.low, high=estimate.high, control=control
        )

    def noting(self, note: str) -> "Evidence":
        """Returns the same evidence, with this note before any that it has."""
        return replace(self, note="; ".join(filter(None, [note, self.note])))

    def undecided(self, reason: str) -> "Evidence":
        """Drops the verdict for this reason, and with it the test that Holm's would correct."""
        return replace(self, verdict="inconclusive", p_value=np.nan).noting(reason)

    def unless_control(self, explains: bool) -> "Evidence":
        """Withdraws support if a control shows the pattern too. For a test, use `controlled`."""
        if explains and self.verdict == "supported":
            return replace(self, verdict="explained_by_control")
        return self


def measured(estimate: Estimate) -> Evidence:
    """Returns the evidence of a claim that only describes."""
    return Evidence("measured").showing(estimate)


def missing(reason: str) -> Evidence:
    """Returns the evidence of a measure that ran, on data too few to give an estimate."""
    return Evidence("inconclusive", note=reason)


def not_run(reason: str) -> Evidence:
    """Returns the evidence of a measure that was not tried."""
    return Evidence("not_run", note=reason)


def no_estimate(table: pd.DataFrame) -> Evidence:
    """Gives the reason of the first row without an estimate. With no such row, none was tried."""
    if "status" in table and len(reasons := table.status[table.status != "ok"]):
        return missing(reasons.iloc[0])
    return not_run(NOT_MEASURED)


def from_rows(rows: pd.DataFrame, decide: Callable[[pd.DataFrame], Evidence]) -> Evidence | None:
    """Decides on the rows that have estimates, or says why none has. Without rows it is None."""
    if rows.empty:
        return None
    estimated = usable(rows)
    return decide(estimated) if len(estimated) else no_estimate(rows)


def on_subset(evidence: Evidence, subset: str) -> Evidence:
    """Notes whether the evidence is from the curated rows or from all."""
    return evidence.noting("on curated rows" if subset == "curated" else "on all rows")


def for_all(cases: Mapping[str, Evidence]) -> tuple[str, Evidence]:
    """Finds the case that decides a claim about every case, and its evidence.

    Support needs every test to pass, and so no correction. One of several may refute by luck, so a
    refutation takes Bonferroni's.
    """
    worst_first = ["contradicted", "inconclusive", "explained_by_control", "supported"]
    verdict = min((evidence.verdict for evidence in cases.values()), key=worst_first.index)
    p_values = {name: case.p_value for name, case in cases.items() if case.verdict == verdict}
    if verdict in ("contradicted", "explained_by_control"):
        clearest = min(p_values, key=lambda name: p_values[name])
        return clearest, replace(cases[clearest], p_value=min(1, len(cases) * p_values[clearest]))
    weakest = max(p_values, key=lambda name: p_values[name])
    return weakest, cases[weakest]
