"""What a claim is, and the comparisons that most verdicts rest on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import ndtr

from beliefprobe.stats.paired import CRITICAL

Tables = Mapping[str, pd.DataFrame]
Verdict = Literal["supported", "explained_by_control", "contradicted", "inconclusive", "measured"]
MARGIN = 0.05
"""A difference of AUC or accuracy within this much counts as none."""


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

    def showing(self, value: float, low: float, high: float, control: float) -> "Evidence":
        """The same verdict, beside other figures than the difference that it tested."""
        return replace(self, value=value, low=low, high=high, control=control)

    def unless_control(self, explains: bool) -> "Evidence":
        explained = explains and self.verdict == "supported"
        return replace(self, verdict="explained_by_control") if explained else self


Judge = Callable[[Tables, Sequence[str]], Evidence | None]
"""From one model's and data set's tables, and the probes' names. None where it does not apply."""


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
    return Evidence("inconclusive", note=reason)


def above(value: float, low: float, high: float, level: float = 0) -> Evidence:
    """The claim that a value, given with its 95% interval, lies above `level`."""
    if not (low > level or high < level):
        return Evidence("inconclusive", value, low, high, level)
    reach = value - low if low > level else high - value
    p_value = 2 * ndtr(-CRITICAL * abs(value - level) / reach) if reach > 0 else 0.0
    return Evidence(
        "supported" if low > level else "contradicted", value, low, high, level, p_value
    )


def below(value: float, low: float, high: float, level: float = 0) -> Evidence:
    return above(-value, -high, -low, -level).showing(value, low, high, level)


def beyond_control(value: float, low: float, high: float, least: float = 0) -> Evidence:
    """The claim that a lead over a control exceeds `least`. One within the margin is none."""
    if (found := above(value, low, high, least)).verdict == "supported":
        return found
    return below(value, low, high, MARGIN).unless_control(True)
