"""Shorthand for writing claims over tables."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from beliefprobe.report.claims.base import Claim, Evidence, Judge, missing, not_run
from beliefprobe.stats.auc import Estimate
from beliefprobe.stats.combined import unpaired_difference

Interval = tuple[float, float, float]
NOT_MEASURED = "these data and settings leave it out"


def collect(claims: list[Claim], *about: str, **options: Any) -> Callable[[Judge], Judge]:
    """Adds the decorated judge to `claims`. Its docstring is the rule."""

    def add(judge: Judge) -> Judge:
        name, says, paper_value = about
        rule = " ".join((judge.__doc__ or "").split())
        claims.append(Claim(name, says, paper_value, rule, judge, **options))
        return judge

    return add


def interval(row: Any, name: str = "value") -> Interval:
    return row[name], row[f"{name}_low"], row[f"{name}_high"]


def gap(first: Interval, second: Interval) -> Interval:
    """Of two estimates taken as independent, which is cautious where they share their rows."""
    found = unpaired_difference(Estimate(*first), Estimate(*second))
    return found.value, found.low, found.high


def less(found: Interval, level: float) -> Interval:
    """Its lead over a level that is taken as known."""
    return found[0] - level, found[1] - level, found[2] - level


def usable(table: pd.DataFrame, **equal: Any) -> pd.DataFrame:
    """The rows that have figures and these values."""
    rows = table[table.status == "ok"] if "status" in table else table
    for column, value in equal.items():
        rows = rows[rows[column] == value] if len(rows) else rows
    return rows


def no_figure(table: pd.DataFrame) -> Evidence:
    """Gives the reason of the first row without a figure. With no such row, nothing was tried."""
    reasons = table.status[table.status != "ok"] if "status" in table else []
    return missing(next(iter(reasons))) if len(reasons) else not_run(NOT_MEASURED)


def on_subset(evidence: Evidence, subset: str) -> Evidence:
    return evidence.noting("on curated rows" if subset == "curated" else "on all rows")
