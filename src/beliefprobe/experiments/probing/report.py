"""What the probes found, for one model on one data set."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pandas as pd

from beliefprobe.core.controls import CONTROLS
from beliefprobe.report.claims.base import Tables
from beliefprobe.report.claims.leads import paired_leads
from beliefprobe.report.claims.tools import interval, usable
from beliefprobe.report.phrasing import Finding, answer, bracketed, claimed

HEADLINES = 3
SHOWN = {
    "Data": "datasets",
    "Methods": "summary",
    "Paired differences": "comparisons",
    "Within each source": "by_source",
    "Non-linear probes against logistic, on the same layers": "linearity",
    "Token positions": "positions",
    "Curation": "curation",
}


def findings(tables: Tables, probes: Sequence[str]) -> Iterator[Finding]:
    """They speak of the first probe, as the best would be a lucky pick."""
    probe, data = probes[0], tables["datasets"].iloc[0]
    summary = tables["summary"].set_index(["subset", "method"])
    question = {
        "own": "Does the model know, before it answers, whether it will be right?",
        "given": "ModelRun answers that it did not write, can the model tell right from wrong?",
        "none": "Can the model tell the correct texts from the wrong ones?",
    }[data.responses]

    def reaches(subset: str, row: Any) -> str:
        rows = f"{summary.n[subset, probe]}{' curated' * (subset == 'curated')} rows"
        return f"the {probe} probe reaches AUC {claimed(row)} on {rows}."

    def leads(subset: str, row: Any) -> str:
        tests = usable(tables["comparisons"], subset=subset, method=probe)
        lead = bracketed(*paired_leads(tests)[row.against], "+")
        return f"{CONTROLS[row.against]} reaches {row.control:.2f}, and the probe's lead is {lead}."

    yield from answer(tables, "A3.signal", question, partial(reaches, "all"))
    if summary.status["all", probe] != "ok":
        return
    question = "Does that beat the text alone?"
    yield from answer(tables, "A3.beyond_text", question, partial(leads, "all"))
    yield Finding("At which layer?", _layers(tables["choices"], probe, data.primary))
    if data.overlapping:
        text = (
            f"{data.overlapping} rows share text with another group, which may be in another fold"
        )
        yield Finding(
            "What of rows that overlap?",
            f"{text}. The figures hold for rows that overlap as these do, not for new text.",
        )
    if len(sources := usable(tables["by_source"], subset="all", method=probe)):
        yield Finding("What of each source alone?", _within_sources(sources))
    question = "Does it hold with format, topic and length balanced?"
    yield from answer(tables, "A3.curated", question, partial(reaches, "curated"))
    if summary.status.get(("curated", probe)) == "ok":
        question = "Does it beat the text alone there?"
        yield from answer(tables, "A3.curated_beyond_text", question, partial(leads, "curated"))
    if summary.status.get(("cut_off_as_wrong", probe)) == "ok":
        auc = bracketed(*interval(summary.loc["cut_off_as_wrong", probe], "auc"))
        text = f"{data.cut_off} reached the token limit and have no label."
        yield Finding(
            "What of cut-off responses?", f"{text} Counted as wrong, they give AUC {auc}."
        )
    if data.responses == "given":
        reader = "This model only reads them, so they are neither steered nor sampled again."
        yield Finding("Who wrote the responses?", f"They came with the data. {reader}")


def _layers(choices: pd.DataFrame, probe: str, position: str) -> str:
    layers = sorted(usable(choices, subset="all", method=probe, position=position).layer)
    if len(set(layers)) == 1:
        return f"Every fold chose layer {layers[0]}."
    return f"The folds chose layers {', '.join(map(str, layers))}."


def _within_sources(rows: pd.DataFrame) -> str:
    ends = rows.sort_values("auc").iloc[[0, -1]].drop_duplicates("source")
    aucs = [f"{bracketed(*interval(row, 'auc'))} within {row.source}" for _, row in ends.iterrows()]
    if len(aucs) == 1:
        return f"The probe reaches AUC {aucs[0]}, the one source with rows enough."
    return f"Over {len(rows)} sources, the probe's AUC runs from {aucs[0]} to {aucs[1]}."
