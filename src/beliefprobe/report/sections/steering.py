"""What steering did, for one model on one data set."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from beliefprobe.report.claims.base import Tables

HEADLINES = 1
SHOWN = {
    "Steering": "steering",
    "Steering, from one end of the curve to the other": "steering_swing",
    "Rounding floor": "steering_floor",
}
VERDICTS = {
    "effect": "Yes",
    "no_effect": "No",
    "explained_by_control": "No more than a control does",
    "broken_text": "Only through refused, degenerate or cut-off text",
    "inconclusive": "Inconclusive",
}


def findings(tables: Tables, probes: Sequence[str]) -> list[tuple[str, str]]:
    """They speak of the first direction and token scope, as the best would be a lucky pick."""
    table = tables["steering"]
    if table.empty:
        return []
    if (status := table.status.iloc[0]) != "ok":
        return [("Does steering change its answers?", f"There is no figure: {status}.")]
    answers = []
    for start, flips in table[table.protocol == "flip"].groupby("start_class", sort=False):
        flips = flips[flips.tokens == flips.tokens.iloc[0]]
        row, aim = flips.iloc[0], "up" if start == "wrong" else "down"
        belief = f" Belief goes from {row.belief_before:.2f} to {row.belief_after:.2f}."
        changed = f" At alpha {row.alpha:.2g}, {row.texts_changed:.0%} of the texts change."
        question = f"Does pushing belief {aim} change its {start} answers?"
        answers.append(
            (question, outcome(flips) + (belief if pd.notna(row.belief_after) else "") + changed)
        )
    swings, doses = tables["steering_swing"], table[table.protocol == "dose"]
    if len(swings):
        row = swings.iloc[0]
        question = f"Does steering from alpha {row.alpha_before:g} to {row.alpha:g} move accuracy?"
        answers.append((question, outcome(swings)))
    elif len(doses):
        strongest = doses.alpha[doses.alpha.abs().idxmax()]
        question = f"Does steering at alpha {strongest:g} move accuracy?"
        answers.append((question, outcome(doses[doses.alpha == strongest])))
    floor = tables["steering_floor"].iloc[0]
    changed = f"{floor.texts_changed} of {floor.n} texts and {floor.grades_changed} grades"
    return [*answers, ("What does rounding alone change?", f"Unsteered, {changed} differ.")]


def outcome(rows: pd.DataFrame) -> str:
    """Of the first row, beside the controls among the others."""
    row, controls = rows.iloc[0], rows.delta[rows.control > 0]
    least, most = _points(controls.min()), _points(controls.max())
    text = (
        f"{VERDICTS[row.verdict]}: with the {row.direction} direction, accuracy on {row.n:.0f} "
        f"problems moves {_points(row.delta)} points ({_points(row.delta_low)} to "
        f"{_points(row.delta_high)}), and with controls {least}"
        f"{'' if least == most else f' to {most}'}."
    )
    if row.verdict == "inconclusive":
        text += f" The smallest detectable change is {100 * row.detectable:.0f} points."
    return text


def _points(share: Any) -> str:
    return f"{100 * share:+.1f}"
