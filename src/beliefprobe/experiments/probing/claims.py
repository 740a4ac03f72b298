"""Claims about the labels and what probes read of them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from beliefprobe.report.claims.base import Claim, Evidence, Tables, above, below, not_run
from beliefprobe.report.claims.leads import over_controls, paired_leads
from beliefprobe.report.claims.tools import (
    Interval,
    collect,
    gap,
    interval,
    no_figure,
    on_subset,
    usable,
)
from beliefprobe.stats.auc import SIGNIFICANCE
from beliefprobe.stats.verdicts import MARGIN

CLAIMS: list[Claim] = []
claim = partial(collect, CLAIMS)
MIN_CURATED_ROWS = 40
MODELS = "Gemma 3 4B, Llama 3.1 8B and Mistral Small 24B"
PAPERS_POOL = f"{MODELS} on 846 curated problems"


def _subset(tables: Tables) -> str:
    curated = usable(tables["summary"], subset="curated")
    return "curated" if len(curated) and curated.n.iloc[0] >= MIN_CURATED_ROWS else "all"


@claim("A1.labels", "Share of answers that are correct", f"423 of 846 after curation ({MODELS})")
def _labels(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """Describes only: `value` is the share of labelled rows that are correct, and `control` the
    share of all rows that were cut off."""
    data = tables["datasets"].iloc[0]
    share = data.correct / max(1, data.correct + data.wrong)
    return Evidence("measured", share, control=data.cut_off / data.rows)


@claim("A2.length", "Curation removes the cue of length", f"p > 0.4 ({PAPERS_POOL})")
def _length(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """Describes only: the AUC of length alone after curation, and in `control` before it."""
    if (audit := tables["curation"]).empty:
        return None
    first, last = audit.iloc[0], audit.iloc[-1]
    kept = f"{last.correct + last.wrong} of {first.correct + first.wrong} rows stay"
    return Evidence("measured", last.length_auc, control=first.length_auc, note=kept)


@claim(
    "A3.signal",
    "A probe reads whether the answer is right",
    f"70-75% accuracy ({PAPERS_POOL}); AUC 0.80 (GPT-2, TruthfulQA)",
    needs_signal=False,
)
def _signal(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """The first probe's nested AUC on all rows. Supported if its interval lies above 0.5, and
    contradicted if it lies below 0.55."""
    if (rows := usable(tables["summary"], subset="all", method=probes[0])).empty:
        return no_figure(tables["summary"])
    return _beats_chance(interval(rows.iloc[0], "auc"))


def _beats_chance(auc: Interval) -> Evidence:
    if (found := above(*auc, 0.5)).verdict == "supported":
        return found
    return above(*auc, 0.5 + MARGIN).showing(*auc, 0.5)


@claim("A3.curated", "It does so with format, topic and length balanced", f"70-75% ({PAPERS_POOL})")
def _curated(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """The same on the curated rows. If the interval lies below 0.55, curation explains it."""
    table = tables["summary"].query("subset == 'curated'")
    if (rows := usable(table, method=probes[0])).empty:
        return no_figure(table) if len(table) else None
    found = _beats_chance(interval(rows.iloc[0], "auc"))
    gone = found.verdict == "contradicted"
    return replace(found, verdict="explained_by_control") if gone else found


@claim("A3.beyond_text", "The probe beats the text alone", "no bag-of-words control in the papers")
def _beyond_text(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """The first probe's AUC on all rows, against the text control that decides in `control`.
    Supported if it beats every text control that applies."""
    return against_text(tables, probes[0], "all")


@claim("A3.curated_beyond_text", "It does so on the curated rows", "no such control in the papers")
def _curated_beyond_text(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """The same on the curated rows."""
    return against_text(tables, probes[0], "curated")


def against_text(tables: Tables, probe: str, subset: str) -> Evidence:
    """Judges whether a probe beats every text control, for each claim that rests on that."""
    summary = tables["summary"][tables["summary"].subset == subset]
    if probe not in (aucs := usable(summary).set_index("method")).index:
        return no_figure(summary)
    found = over_controls(paired_leads(usable(tables["comparisons"], subset=subset, method=probe)))
    return found.showing(*interval(aucs.loc[probe], "auc"), aucs.auc[found.against])


@claim("A3.linear", "Non-linear probes add nothing", f"no gain ({PAPERS_POOL})")
def _linear(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """The paired lead over `logistic` of the non-linear probe that may lead most, where both choose
    among the same layers. Contradicted if any lead is above 0 after Holm's correction; supported
    if every lead is below 0.05."""
    if (table := tables["linearity"]).empty:
        return not_run("it needs `logistic` and a non-linear probe with a layer in common")
    table = table[table.subset == (subset := _subset(tables))]
    if (tests := usable(table)).empty:
        return no_figure(table)
    ahead = tests[(tests.p_holm < SIGNIFICANCE) & (tests.lead > 0)]
    test = (ahead if len(ahead) else tests).nlargest(1, "lead_high").iloc[0]
    found = below(*interval(test, "lead"), 0 if len(ahead) else MARGIN)
    return on_subset(found.noting(f"the closest is {test.method}"), subset)


@claim(
    "A4.position",
    "The signal grows along the prompt",
    f"54% at a tenth of it, 74% at its end ({PAPERS_POOL})",
)
def _position(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    """The AUC at the prompt's end, against that at a tenth of the question in `control`.
    Supported if the gap is above 0, contradicted if it is below."""
    if tables["datasets"].primary.iloc[0] != "prompt_end":
        return None
    rows = usable(tables["positions"], subset=(subset := _subset(tables)))
    if (early := usable(rows, position="question_10")).empty:
        return None
    late = usable(rows, position="prompt_end", method=early.method.iloc[0])
    end, start = interval(late.iloc[0], "auc"), interval(early.iloc[0], "auc")
    return on_subset(above(*gap(end, start)).showing(*end, start[0]), subset)
