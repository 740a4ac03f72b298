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
"""Holm's correction cannot overturn a test at this level. A verdict on a difference is therefore
the same whichever other experiments ran, and a detector's card can give it before they do."""


@dataclass(frozen=True)
class Ruling:
    """A verdict, with the control and the p-value that it rests on."""

    verdict: Verdict
    control: str
    """The control that decided: the one that explains the result, or else the closest."""
    p_value: float


def p_above(estimate: Estimate, level: float) -> float:
    """Returns the two-sided p-value that a 95% interval implies for lying above `level`.

    It is 1 for an estimate that is not above.
    """
    if not estimate.value > level:
        return 1.0
    half_width = estimate.value - estimate.low
    return (
        0.0
        if half_width <= 0
        else float(2 * ndtr(-CRITICAL_Z * (estimate.value - level) / half_width))
    )


def p_below(estimate: Estimate, level: float) -> float:
    """Returns the same as `p_above`, for lying below `level`."""
    return p_above(Estimate(-estimate.value, -estimate.high, -estimate.low), -level)


def beats_controls(differences: Mapping[str, Estimate], margin: float = MARGIN) -> Ruling:
    """Judges a method by its paired difference from each control.

    It is supported if every difference is above zero, and explained by a control whose difference
    is not, and is below the margin. Any one control could seem to explain it by luck, so that test
    is corrected for their number.
    """
    p_ahead = {name: p_above(difference, 0) for name, difference in differences.items()}
    unbeaten = [name for name in differences if not p_ahead[name] < MAX_P_VALUE]
    if not unbeaten:
        closest = min(differences, key=lambda name: differences[name].value)
        return Ruling("supported", closest, max(p_ahead.values()))
    p_within = {name: len(differences) * p_below(differences[name], margin) for name in unbeaten}
    explaining = [name for name in unbeaten if p_within[name] < MAX_P_VALUE]
    closest = min(explaining or unbeaten, key=lambda name: differences[name].value)
    if explaining:
        return Ruling("explained_by_control", closest, p_within[closest])
    return Ruling("inconclusive", closest, max(p_ahead.values()))


def beats_chance(auc: Estimate) -> Ruling:
    """Judges an AUC by the same rule, with guessing as the control."""
    ruling = beats_controls({"chance": auc.shifted(-CHANCE)})
    at_chance = ruling.verdict == "explained_by_control"
    return replace(ruling, verdict="contradicted") if at_chance else ruling


def detects(auc: Estimate, differences: Mapping[str, Estimate]) -> Ruling:
    """Judges whether a method beats chance, and then every text control among `differences`."""
    chance = beats_chance(auc)
    if chance.verdict != "supported":
        return chance
    ruling = beats_controls({name: differences[name] for name in CONTROLS if name in differences})
    return replace(ruling, p_value=max(ruling.p_value, chance.p_value))
