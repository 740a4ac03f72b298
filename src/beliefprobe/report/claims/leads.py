"""Verdicts that the baselines and transfer share, from a row's value and its interval."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd

from beliefprobe.report.claims.base import MARGIN, Evidence, above, below
from beliefprobe.report.claims.tools import no_figure, usable
from beliefprobe.stats.auc import CHANCE

NO_SIGNAL = "the probe does not beat chance"


def exceeds(value: float, low: float, high: float, level: float = 0) -> Evidence:
    """As `above`, but also contradicted where the value is shown to be within the margin of it."""
    evidence = above(value, low, high, level)
    if evidence.verdict == "inconclusive" and high < level + MARGIN:
        tested = below(value, low, high, level + MARGIN)
        return replace(
            tested, verdict="contradicted", control=level, note="no more than the margin"
        )
    return evidence


def given_signal(evidence: Evidence, auc_low: float) -> Evidence:
    """Without a signal, all methods are alike and nothing transfers, which shows nothing."""
    return evidence if auc_low > CHANCE else undecided(evidence, NO_SIGNAL)


def undecided(evidence: Evidence, reason: str) -> Evidence:
    return replace(evidence, verdict="inconclusive", p_value=float("nan"), note=reason)


def from_rows(rows: pd.DataFrame, decide: Callable[[pd.DataFrame], Evidence]) -> Evidence | None:
    """None without rows, and the reason where none of them has a figure."""
    if rows.empty:
        return None
    return decide(usable(rows)) if len(usable(rows)) else no_figure(rows)
