"""What the probes found, for one model on one data set."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from beliefprobe.report.claims.base import Tables
from beliefprobe.stats.auc import SIGNIFICANCE

HEADLINES = 3
SHOWN = {
    "Data": "datasets",
    "Methods": "summary",
    "Paired differences": "comparisons",
    "Token positions": "positions",
    "Curation": "curation",
}


def findings(tables: Tables, probes: Sequence[str]) -> list[tuple[str, str]]:
    """Questions and answers. They speak of the first probe, as the best would be a lucky pick."""
    probe, data = probes[0], tables["datasets"].iloc[0]
    summary = tables["summary"].set_index(["subset", "method"])
    own = summary.loc["all", probe]
    question = {
        "own": "Does the model know, before it answers, whether it will be right?",
        "given": "Reading answers that it did not write, can the model tell right from wrong?",
        "none": "Can the model tell the correct texts from the wrong ones?",
    }[data.responses]
    if own.status != "ok":
        return [(question, f"There is no figure: {own.status}.")]
    verdict = _verdict(tables, "A3.signal", own)
    answers = [
        (
            question,
            f"{verdict}: the {probe} probe reaches AUC {auc_with_interval(own)} on {own.n} rows.",
        ),
        ("Does that beat the text alone?", _against_text(tables, summary, probe)),
        ("At which layer?", _layers(tables["choices"], probe, data.primary)),
    ]
    if ("curated", probe) in summary.index:
        question = "Does it hold with format, topic and length balanced?"
        answers.append((question, _curated(tables, summary.loc["curated", probe])))
    if ("cut_off_as_wrong", probe) in summary.index:
        other = summary.loc["cut_off_as_wrong", probe]
        both_ways = f"Counted as wrong, they give AUC {auc_with_interval(other)}."
        left_out = f"{data.cut_off} reached the token limit and have no label."
        answers.append(("What of cut-off responses?", f"{left_out} {both_ways}"))
    if data.responses == "given":
        reader = "This model only reads them, so they are neither steered nor sampled again."
        answers.append(("Who wrote the responses?", f"They came with the data. {reader}"))
    return answers


def _verdict(tables: Tables, claim: str, row: Any) -> str:
    if tables["claims"].set_index("claim").verdict[claim] == "supported":
        return "Yes"
    return "Not shown" + ", once the number of tests is allowed for" * bool(row.auc_low > 0.5)


def auc_with_interval(row: Any) -> str:
    return f"{row.auc:.2f} ({row.auc_low:.2f} to {row.auc_high:.2f})"


def _against_text(tables: Tables, summary: pd.DataFrame, probe: str) -> str:
    rival = summary.loc["all"].auc[["length", "bag_of_words"]].idxmax()
    tests = tables["comparisons"].set_index(["subset", "method", "against"])
    test = tests.loc["all", probe, rival]
    decided = test.p_holm < SIGNIFICANCE
    verdict = "Not shown" if not decided else "Yes" if test.auc_difference > 0 else "No"
    name = {"length": "length alone", "bag_of_words": "a bag of words"}[rival]
    return (
        f"{verdict}: {name} reaches {summary.auc['all', rival]:.2f}, and the probe's lead is "
        f"{test.auc_difference:+.2f} ({test.low:+.2f} to {test.high:+.2f})."
    )


def _layers(choices: pd.DataFrame, probe: str, position: str) -> str:
    own = choices[(choices.subset == "all") & (choices.method == probe)]
    layers = sorted(own[own.position == position].layer)
    if len(set(layers)) == 1:
        return f"Every fold chose layer {layers[0]}."
    return f"The folds chose layers {', '.join(map(str, layers))}."


def _curated(tables: Tables, row: Any) -> str:
    if row.status != "ok":
        return f"Curation leaves too little to tell ({row.status})."
    verdict = _verdict(tables, "A3.curated", row)
    return f"{verdict}: AUC {auc_with_interval(row)} on the {row.n} curated rows."
