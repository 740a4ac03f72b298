"""Verdicts on a lead: over a level, over controls, and in each of several cases."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from beliefprobe.core.controls import CONTROLS
from beliefprobe.report.claims.base import Evidence, above, below
from beliefprobe.report.claims.tools import Interval, interval, no_figure, usable
from beliefprobe.stats.auc import CHANCE, Estimate
from beliefprobe.stats.verdicts import MARGIN, Ruling, beats_controls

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


def ruled(ruling: Ruling) -> Evidence:
    """Turns a ruling into evidence, whose note names a control that was not beaten."""
    name = CONTROLS.get(ruling.control, ruling.control)
    evidence = Evidence(ruling.verdict, p_value=ruling.p_value, against=ruling.control)
    if ruling.verdict == "inconclusive":
        return evidence.undecided(f"no clear lead over {name}")
    return evidence if ruling.verdict == "supported" else evidence.noting(f"{name} does as well")


def over_controls(leads: Mapping[str, Interval], margin: float = MARGIN) -> Evidence:
    """Judges the claim that a method beats every control."""
    return ruled(beats_controls({name: Estimate(*lead) for name, lead in leads.items()}, margin))


def controlled(
    evidence: Evidence, leads: Mapping[str, Interval], margin: float = MARGIN
) -> Evidence:
    """Keeps a claim supported only if it also beats every control."""
    tested = over_controls(leads, margin)
    evidence = replace(evidence, against=tested.against)
    if evidence.verdict != "supported":
        return evidence
    p_value = float(np.maximum(evidence.p_value, tested.p_value))
    return replace(evidence, verdict=tested.verdict, p_value=p_value).noting(tested.note)


def text_leads(rows: pd.DataFrame, by: str = "method") -> dict[str, Interval]:
    """The `lead` in each row whose column `by` names a text control."""
    return {row[by]: interval(row, "lead") for _, row in rows.iterrows() if row[by] in CONTROLS}


def paired_leads(tests: pd.DataFrame) -> dict[str, Interval]:
    """The same from one method's rows of a table of comparisons."""
    names = {"auc_difference": "lead", "low": "lead_low", "high": "lead_high"}
    return text_leads(tests[["against", *names]].rename(columns=names), "against")


def for_all(cases: Mapping[str, Evidence]) -> tuple[str, Evidence]:
    """Finds the case that decides a claim about every case, and its evidence.

    Support needs every test to pass, and so no correction; one of several may refute by luck.
    """
    order = ["contradicted", "inconclusive", "explained_by_control", "supported"]
    verdict = min((evidence.verdict for evidence in cases.values()), key=order.index)
    p_values = {name: case.p_value for name, case in cases.items() if case.verdict == verdict}
    refuted = verdict in ("contradicted", "explained_by_control")
    name = (min if refuted else max)(p_values, key=p_values.__getitem__)
    p_value = min(1, len(cases) * p_values[name]) if refuted else p_values[name]
    return name, replace(cases[name], p_value=p_value)


def given_signal(evidence: Evidence, auc_low: float) -> Evidence:
    """Without a signal, all methods are alike and nothing transfers, which shows nothing."""
    return evidence if auc_low > CHANCE else evidence.undecided(NO_SIGNAL)


def from_rows(rows: pd.DataFrame, decide: Callable[[pd.DataFrame], Evidence]) -> Evidence | None:
    """None without rows, and the reason where none of them has a figure."""
    if rows.empty:
        return None
    return decide(usable(rows)) if len(usable(rows)) else no_figure(rows)
