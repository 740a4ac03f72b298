"""What steering did, for one model on one data set."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pandas as pd

from beliefprobe.experiments.steering.claims import flipped_arms, strongest_arms
from beliefprobe.report.findings import Finding, answer
from beliefprobe.report.rows import Tables
from beliefprobe.report.section import Section

FLIPS = {
    "wrong": ("A6.inert_up", "Do its wrong answers stay wrong when belief is pushed up?"),
    "correct": ("A6.inert_down", "Do its right answers stay right when belief is pushed down?"),
}
CAUSAL = "Does steering toward belief raise accuracy?"


def findings(tables: Tables, probes: Sequence[str]) -> Iterator[Finding]:
    """Yields what the first direction and token scope did, as the best would be a lucky pick."""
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
    row, text = arms.iloc[0], describe_change(arms)
    if pd.notna(row.belief_after):
        text += f" Belief goes from {row.belief_before:.2f} to {row.belief_after:.2f}."
    return f"{text} At alpha {row.alpha:.2g}, {row.texts_changed:.0%} of the texts change."


def _dose(arms: pd.DataFrame, claim: Any) -> str:
    row = arms.iloc[0]
    return f"{describe_change(arms)} That is from alpha {row.alpha_before:g} to {row.alpha:g}."


def describe_change(rows: pd.DataFrame) -> str:
    """Words the first row's change in accuracy, beside that of the controls among the others."""
    row, controls = rows.iloc[0], rows.delta[rows.control > 0]
    least, most = _points(controls.min()), _points(controls.max())
    control_range = least if least == most else f"{least} to {most}"
    text = (
        f"with the {row.direction} direction, accuracy on {row.n:.0f} "
        f"problems moves {_points(row.delta)} points ({_points(row.delta_low)} to "
        f"{_points(row.delta_high)}), and with controls {control_range}."
    )
    if row.verdict == "broken_text":
        text += " It moves only through refused, degenerate or cut-off text."
    if row.verdict == "inconclusive":
        text += f" The smallest detectable change is {100 * row.detectable:.0f} points."
    return text


def _points(share: Any) -> str:
    return f"{100 * share:+.1f}"


SECTION = Section(
    findings=findings,
    headlines=1,
    tables={
        "Steering": "steering",
        "Steering, from one end of the curve to the other": "steering_swing",
        "Rounding floor": "steering_floor",
    },
)
