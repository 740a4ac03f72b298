"""Shorthand for writing claims over tables."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd

from beliefprobe.report.claims.base import Claim, Evidence, Judge, missing
from beliefprobe.stats.auc import Estimate
from beliefprobe.stats.combined import unpaired_difference

Interval = tuple[float, float, float]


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


def usable(table: pd.DataFrame, **equal: Any) -> pd.DataFrame:
    """The rows that have figures and these values."""
    rows = table[table.status == "ok"] if "status" in table else table
    for column, value in equal.items():
        rows = rows[rows[column] == value] if len(rows) else rows
    return rows


def no_figure(table: pd.DataFrame) -> Evidence:
    reasons = table.status[table.status != "ok"] if "status" in table else []
    return missing(next(iter(reasons), "the study has no figure for it"))


def on_subset(evidence: Evidence, subset: str) -> Evidence:
    return replace(evidence, note="on curated rows" if subset == "curated" else "on all rows")
