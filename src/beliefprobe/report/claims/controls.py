"""Verdicts on whether a method beats its controls, from its difference from each of them."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from beliefprobe.core.controls import CONTROLS
from beliefprobe.report.claims.evidence import Evidence
from beliefprobe.report.rows import estimate_of
from beliefprobe.stats.intervals import Estimate
from beliefprobe.stats.verdicts import MARGIN, Ruling, beats_controls

Differences = Mapping[str, Estimate]
"""A method's estimate less each control's, by the control's name."""


def from_ruling(ruling: Ruling) -> Evidence:
    """Turns a ruling into evidence, whose note names a control that was not beaten."""
    name = CONTROLS.get(ruling.control, ruling.control)
    evidence = Evidence(ruling.verdict, p_value=ruling.p_value, against=ruling.control)
    if ruling.verdict == "supported":
        return evidence
    if ruling.verdict == "inconclusive":
        return evidence.undecided(f"no clear lead over {name}")
    return evidence.noting(f"{name} does as well")


def over_controls(differences: Differences, margin: float = MARGIN) -> Evidence:
    """Judges the claim that a method beats every control."""
    return from_ruling(beats_controls(differences, margin))


def controlled(evidence: Evidence, differences: Differences, margin: float = MARGIN) -> Evidence:
    """Keeps a claim supported only if it also beats every control."""
    tested = over_controls(differences, margin)
    evidence = replace(evidence, against=tested.against)
    if evidence.verdict != "supported":
        return evidence
    p_value = float(np.maximum(evidence.p_value, tested.p_value))
    return replace(evidence, verdict=tested.verdict, p_value=p_value).noting(tested.note)


def text_differences(rows: pd.DataFrame, control_column: str, column: str) -> Differences:
    """Reads the estimate in `column` from each row whose `control_column` names a text control."""
    return {
        row[control_column]: estimate_of(row, column)
        for _, row in rows.iterrows()
        if row[control_column] in CONTROLS
    }


def text_comparisons(comparisons: pd.DataFrame) -> Differences:
    """Reads the differences from the text controls in one method's rows of paired comparisons."""
    return {
        row.against: Estimate(row.auc_difference, row.low, row.high)
        for _, row in comparisons.iterrows()
        if row.against in CONTROLS
    }
