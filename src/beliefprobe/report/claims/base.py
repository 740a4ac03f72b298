"""What a claim is, and the comparisons that most verdicts rest on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from beliefprobe.stats.auc import Estimate
from beliefprobe.stats.verdicts import Verdict, p_above, p_below

Tables = Mapping[str, pd.DataFrame]


@dataclass(frozen=True)
class Evidence:
    verdict: Verdict
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    control: float = np.nan
    p_value: float = np.nan
    """Of the test that decided, for Holm's correction; NaN if it is corrected already."""
    note: str = ""
    against: str = ""
    """The control, or the source of a moved probe, that decided among several."""

    def showing(self, value: float, low: float, high: float, control: float) -> "Evidence":
        """The same verdict, beside other figures than the difference that it tested."""
        return replace(self, value=value, low=low, high=high, control=control)

    def noting(self, note: str) -> "Evidence":
        """The same, with this note before any that it has."""
        return replace(self, note="; ".join(filter(None, [note, self.note])))

    def undecided(self, reason: str) -> "Evidence":
        """Drops the verdict for this reason, and with it the test that Holm's would correct."""
        return replace(self, verdict="inconclusive", p_value=np.nan).noting(reason)

    def unless_control(self, explains: bool) -> "Evidence":
        """For a control that shows the pattern or does not. A lead over one takes `controlled`."""
        explained = explains and self.verdict == "supported"
        return replace(self, verdict="explained_by_control") if explained else self


Judge = Callable[[Tables, Sequence[str]], Evidence | None]
"""From one model's and data set's tables, and the probes' names. None where it was not measured."""


@dataclass(frozen=True)
class Claim:
    id: str
    says: str
    paper_value: str
    """With the model and data that it is for."""
    rule: str
    """What `value` and `control` are and how the verdict follows, for docs/claims.md."""
    judge: Judge
    needs_signal: bool = True
    """Whether it is empty unless the first probe beats chance."""


def missing(reason: str) -> Evidence:
    """For a measure that ran, and that the data were too few to give a figure for."""
    return Evidence("inconclusive", note=reason)


def not_run(reason: str) -> Evidence:
    return Evidence("not_run", note=reason)


def above(value: float, low: float, high: float, level: float = 0) -> Evidence:
    """The claim that a value, given with its 95% interval, lies above `level`."""
    found = Estimate(value, low, high)
    if low > level:
        return Evidence("supported", value, low, high, level, p_above(found, level))
    if high < level:
        return Evidence("contradicted", value, low, high, level, p_below(found, level))
    return Evidence("inconclusive", value, low, high, level)


def below(value: float, low: float, high: float, level: float = 0) -> Evidence:
    return above(-value, -high, -low, -level).showing(value, low, high, level)
