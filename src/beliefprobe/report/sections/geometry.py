"""What the geometry shows beyond its nulls, for one model on one data set."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from beliefprobe.report.sections.phrasing import yes_or_no

SHOWN = {
    "Difference of means": "mean_difference",
    "Gain from choosing the layer or k": "gains",
    "Phases of depth": "phases",
    "Geodesic ratio": "curvature",
    "Neighbours in the plane": "neighbours",
    "Participation ratio": "participation",
    "Switch of subspace": "switch",
}


def findings(tables: Mapping[str, pd.DataFrame], probes: Sequence[str]) -> list[tuple[str, str]]:
    questions = [
        ("Do a few PLS components beat the full width?", "dimension_sweep", _few_components),
        ("Is the PLS subspace curved?", "curvature", _curved),
        ("Has belief more dimensions than the response?", "participation", _dimensions),
        ("Do states switch subspace as the response starts?", "switch", _switch),
    ]
    answers = []
    for question, name, answer in questions:
        table = tables[name]
        if len(usable := table[table.status == "ok"]) and (text := answer(usable)):
            # Curation is the rule for these two, so its absence is said.
            if name in ("participation", "switch"):
                text += _rows_used(usable.subset.iloc[0], tables)
            answers.append((question, text))
    reason = tables["dimension_sweep"].status.iloc[0]
    return answers or [("What shape has the signal?", f"There is no figure: {reason}.")]


def _rows_used(subset: str, tables: Mapping[str, pd.DataFrame]) -> str:
    if subset == "curated":
        return " This is on curated rows."
    return " Curation left too few rows, so this is without it." * (len(tables["curation"]) > 0)


def _few_components(table: pd.DataFrame) -> str:
    row: Any = table[table.k == 5].iloc[0]
    return (
        f"{yes_or_no(row.lead_low, row.lead_high)}: five reach AUC {row.value:.2f} and a tuned "
        f"full-width probe {row.full_width:.2f}, a lead of {row.lead:+.2f} "
        f"({row.lead_low:+.2f} to {row.lead_high:+.2f})."
    )


def _curved(table: pd.DataFrame) -> str:
    for row in table[table.space == "pls"].itertuples():
        return (
            f"{yes_or_no(row.excess_low, row.excess_high)}: paths are {row.value:.2f} times the "
            f"straight distance, and {row.null:.2f} times in a flat Gaussian."
        )
    return ""


def _dimensions(table: pd.DataFrame) -> str:
    raw = table[(table.scaling == "raw") & (table.label == 1)].set_index("unit")
    if len(raw) < 3:
        return ""
    belief, traces = raw.loc["prompt_end"], raw.drop("prompt_end")
    verdict = yes_or_no(
        belief.value_low - traces.value_high.max(), belief.value_high - traces.value_low.min()
    )
    return (
        f"{verdict}: among correct texts the participation ratio is {belief.value:.1f} at the "
        f"prompt's end, {traces.value['response_mean']:.1f} for response means and "
        f"{traces.value['response_token']:.1f} for single response tokens."
    )


def _switch(table: pd.DataFrame) -> str:
    rows = table[table.variant == "uncentred"].set_index("response")
    if "own" not in rows.index:
        return ""
    own = rows.loc["own"]
    if not own.found:
        return (
            f"Not shown: the execution basis leads by {own.before:+.2f} before the clearest step "
            f"and by {own.after:+.2f} after it, where a switch needs a clear change of sign."
        )
    answer = "Yes" if own.token == 0 else f"They switch at token {own.token:+d} from its start"
    if "copied" not in rows.index:
        return f"{answer}."
    if rows.found["copied"]:
        return f"{answer}, but so they do for a response copied from another problem."
    return f"{answer}, and not for a response copied from another problem."
