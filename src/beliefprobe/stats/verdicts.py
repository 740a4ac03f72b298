"""The verdicts, and the one rule for whether a method beats its controls."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from scipy.special import ndtr

from beliefprobe.core.controls import CONTROLS
from beliefprobe.stats.auc import CHANCE, SIGNIFICANCE
from beliefprobe.stats.intervals import CRITICAL_Z, Estimate

Verdict = Literal[
    "supported", "explained_by_control", "contradicted", "inconclusive", "measured", "not_run"
]
MARGIN = 0.05
"""A difference of AUC or accuracy within this much counts as none."""
MAX_TESTS = 50
"""The most claims that are tested on one model and data set."""
MAX_P_VALUE = SIGNIFICANCE / MAX_TESTS
"""Holm's correction cannot overturn a test at this level. A verdict on a lead is therefore the same
whichever other experiments ran, and a detector's card can give it before they have."""


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    control: str
    """The control that decided: the one that explains the result, or else the closest."""
    p_value: float


def p_above(found: Estimate, level: float) -> float:
    """The two-sided p-value that a 95% interval implies for lying above `level`; 1 if not above."""
    if not found.value > level:
        return 1.0
    reach = found.value - found.low
    return 0.0 if reach <= 0 else float(2 * ndtr(-CRITICAL_Z * (found.value - level) / reach))


def p_below(found: Estimate, level: float) -> float:
    return p_above(Estimate(-found.value, -found.high, -found.low), -level)


def beats_controls(leads: Mapping[str, Estimate], margin: float = MARGIN) -> Ruling:
    """Judges a method by its paired lead over each control.

    It is supported if every lead is above zero, and explained by a control whose lead is not,
    and is below the margin. Any one control could seem to explain it by luck, so that test is
    corrected for their number.
    """
    ahead = {name: p_above(lead, 0) for name, lead in leads.items()}
    unbeaten = [name for name in leads if not ahead[name] < MAX_P_VALUE]
    if not unbeaten:
        closest = min(leads, key=lambda name: leads[name].value)
        return Ruling("supported", closest, max(ahead.values()))
    level = {name: len(leads) * p_below(leads[name], margin) for name in unbeaten}
    explaining = [name for name in unbeaten if level[name] < MAX_P_VALUE]
    closest = min(explaining or unbeaten, key=lambda name: leads[name].value)
    if explaining:
        return Ruling("explained_by_control", closest, level[closest])
    return Ruling("inconclusive", closest, max(ahead.values()))


def beats_chance(auc: Estimate) -> Ruling:
    """Judges an AUC by the same rule, with guessing as the control."""
    ruling = beats_controls({"chance": auc.shifted(-CHANCE)})
    at_chance = ruling.verdict == "explained_by_control"
    return replace(ruling, verdict="contradicted") if at_chance else ruling


def detects(auc: Estimate, leads: Mapping[str, Estimate]) -> Ruling:
    """Judges whether a method beats chance, and then every text control among `leads`."""
    chance = beats_chance(auc)
    if chance.verdict != "supported":
        return chance
    ruling = beats_controls({name: leads[name] for name in CONTROLS if name in leads})
    return replace(ruling, p_value=max(ruling.p_value, chance.p_value))
