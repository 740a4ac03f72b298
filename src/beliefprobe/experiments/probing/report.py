"""What the probes found, for one model on one data set."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pandas as pd

from beliefprobe.core.controls import CONTROLS
from beliefprobe.report.claims.controls import text_comparisons
from beliefprobe.report.findings import Finding, answer, bracketed
from beliefprobe.report.rows import Tables, estimate_of, usable
from beliefprobe.report.section import Section


def findings(tables: Tables, probes: Sequence[str]) -> Iterator[Finding]:
    """Yields what the first probe found, as the best would be a lucky pick."""
    probe, data = probes[0], tables["datasets"].iloc[0]
    summary = tables["summary"].set_index(["subset", "method"])
    question = {
        "own": "Does the model know, before it answers, whether it will be right?",
        "given": "Reading answers that it did not write, can the model tell right from wrong?",
        "none": "Can the model tell the correct texts from the wrong ones?",
    }[data.responses]

    def reaches(subset: str, row: Any) -> str:
        rows = "curated rows" if subset == "curated" else "rows"
        count = summary.n[subset, probe]
        return f"the {probe} probe reaches AUC {bracketed(row)} on {count} {rows}."

    def beats_text(subset: str, row: Any) -> str:
        tests = usable(tables["comparisons"], subset=subset, method=probe)
        difference = bracketed(text_comparisons(tests)[row.against], "+")
        control = f"{CONTROLS[row.against]} reaches {row.control:.2f}"
        return f"{control}, and the probe's lead is {difference}."

    yield from answer(tables, "A3.signal", question, partial(reaches, "all"))
    if summary.status["all", probe] != "ok":
        return
    question = "Does that beat the text alone?"
    yield from answer(tables, "A3.beyond_text", question, partial(beats_text, "all"))
    yield Finding("At which layer?", _layers(tables["choices"], probe, data.primary))
    if data.overlapping:
        text = (
            f"{data.overlapping} rows share text with another group, which may be in another fold"
        )
        yield Finding(
            "What of rows that overlap?",
            f"{text}. The estimates hold for rows that overlap as these do, not for new text.",
        )
    if len(sources := usable(tables["by_source"], subset="all", method=probe)):
        yield Finding("What of each source alone?", _within_sources(sources))
    question = "Does it hold with format, topic and length balanced?"
    yield from answer(tables, "A3.curated", question, partial(reaches, "curated"))
    if summary.status.get(("curated", probe)) == "ok":
        question = "Does it beat the text alone there?"
        yield from answer(
            tables, "A3.curated_beyond_text", question, partial(beats_text, "curated")
        )
    if summary.status.get(("cut_off_as_wrong", probe)) == "ok":
        auc = bracketed(estimate_of(summary.loc["cut_off_as_wrong", probe], "auc"))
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
    def within(row: Any) -> str:
        return f"{bracketed(estimate_of(row, 'auc'))} within {row.source}"

    ranked = rows.sort_values("auc")
    worst, best = within(ranked.iloc[0]), within(ranked.iloc[-1])
    if len(rows) == 1:
        return f"The probe reaches AUC {best}, the one source with rows enough."
    return f"Over {len(rows)} sources, the probe's AUC runs from {worst} to {best}."


SECTION = Section(
    findings=findings,
    headlines=3,
    overview={"The first probe's AUC": "A3.signal"},
    tables={
        "Data": "datasets",
        "Methods": "summary",
        "Paired differences": "comparisons",
        "Within each source": "by_source",
        "Non-linear probes against logistic, on the same layers": "linearity",
        "Token positions": "positions",
        "Curation": "curation",
    },
)
