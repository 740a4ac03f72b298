"""What steering did, for one model on one data set."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pandas as pd

from beliefprobe.experiments.steering.claims import flipped_arms, strongest_arms
from beliefprobe.report.claims.base import Tables
from beliefprobe.report.phrasing import Finding, answer

HEADLINES = 1
SHOWN = {
    "Steering": "steering",
    "Steering, from one end of the curve to the other": "steering_swing",
    "Rounding floor": "steering_floor",
}
FLIPS = {
    "wrong": ("A6.inert_up", "Do its wrong answers stay wrong when belief is pushed up?"),
    "correct": ("A6.inert_down", "Do its right answers stay right when belief is pushed down?"),
}
CAUSAL = "Does steering toward belief raise accuracy?"


def findings(tables: Tables, probes: Sequence[str]) -> Iterator[Finding]:
    """They speak of the first direction and token scope, as the best would be a lucky pick."""
    if tables["steering"].status.iloc[0] != "ok":
        yield from answer(tables, "B6.causal", CAUSAL)
        return
    for start, (claim, question) in FLIPS.items():
        yield from answer(tables, claim, question, partial(_flip, flipped_arms(tables, start)))
    yield from answer(tables, "B6.causal", CAUSAL, partial(_dose, strongest_arms(tables)))
    floor = tables["steering_floor"].iloc[0]
    changed = f"{floor.texts_changed} of {floor.n} texts and {floor.grades_changed} grades"
    yield Finding("What does rounding alone change?", f"Unsteered, {changed} differ.")


def _flip(arms: pd.DataFrame, claim: Any) -> str:
    row, text = arms.iloc[0], outcome(arms)
    if pd.notna(row.belief_after):
        text += f" Belief goes from {row.belief_before:.2f} to {row.belief_after:.2f}."
    return f"{text} At alpha {row.alpha:.2g}, {row.texts_changed:.0%} of the texts change."


def _dose(arms: pd.DataFrame, claim: Any) -> str:
    row = arms.iloc[0]
    return f"{outcome(arms)} That is from alpha {row.alpha_before:g} to {row.alpha:g}."


def outcome(rows: pd.DataFrame) -> str:
    """Of the first row, beside the controls among the others."""
    row, controls = rows.iloc[0], rows.delta[rows.control > 0]
    least, most = _points(controls.min()), _points(controls.max())
    text = (
        f"with the {row.direction} direction, accuracy on {row.n:.0f} "
        f"problems moves {_points(row.delta)} points ({_points(row.delta_low)} to "
        f"{_points(row.delta_high)}), and with controls {least}"
        f"{'' if least == most else f' to {most}'}."
    )
    if row.verdict == "broken_text":
        text += " It moves only through refused, degenerate or cut-off text."
    if row.verdict == "inconclusive":
        text += f" The smallest detectable change is {100 * row.detectable:.0f} points."
    return text


def _points(share: Any) -> str:
    return f"{100 * share:+.1f}"
