"""Claims about the labels and what probes read of them."""

from collections.abc import Sequence
from dataclasses import replace

from beliefprobe.report.claims.base import Claim, Precondition
from beliefprobe.report.claims.controls import over_controls, text_comparisons
from beliefprobe.report.claims.evidence import Evidence, no_estimate, not_run, on_subset
from beliefprobe.report.claims.thresholds import NO_SIGNAL, above, below
from beliefprobe.report.rows import Tables, estimate_of, usable
from beliefprobe.stats.auc import CHANCE, SIGNIFICANCE
from beliefprobe.stats.combined import unpaired_difference
from beliefprobe.stats.intervals import Estimate
from beliefprobe.stats.verdicts import MARGIN

SIGNAL = Precondition("A3.signal", NO_SIGNAL)
"""For every claim that says nothing unless the first probe beats chance."""
MIN_CURATED_ROWS = 40
MODELS = "Gemma 3 4B, Llama 3.1 8B and Mistral Small 24B"
PAPERS_POOL = f"{MODELS} on 846 curated problems"


def _subset(tables: Tables) -> str:
    curated = usable(tables["summary"], subset="curated")
    return "curated" if len(curated) and curated.n.iloc[0] >= MIN_CURATED_ROWS else "all"


def _labels(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    data = tables["datasets"].iloc[0]
    share = data.correct / max(1, data.correct + data.wrong)
    return Evidence("measured", share, control=data.cut_off / data.rows)


def _length(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    if (audit := tables["curation"]).empty:
        return None
    first, last = audit.iloc[0], audit.iloc[-1]
    kept = f"{last.correct + last.wrong} of {first.correct + first.wrong} rows stay"
    return Evidence("measured", last.length_auc, control=first.length_auc, note=kept)


def _signal(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    if (rows := usable(tables["summary"], subset="all", method=probes[0])).empty:
        return no_estimate(tables["summary"])
    return _beats_chance(estimate_of(rows.iloc[0], "auc"))


def _beats_chance(auc: Estimate) -> Evidence:
    if (evidence := above(auc, CHANCE)).verdict == "supported":
        return evidence
    return above(auc, CHANCE + MARGIN).showing(auc, CHANCE)


def _curated(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    table = tables["summary"].query("subset == 'curated'")
    if (rows := usable(table, method=probes[0])).empty:
        return no_estimate(table) if len(table) else None
    evidence = _beats_chance(estimate_of(rows.iloc[0], "auc"))
    if evidence.verdict == "contradicted":
        return replace(evidence, verdict="explained_by_control")
    return evidence


def _beyond_text(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    return against_text(tables, probes[0], "all")


def _curated_beyond_text(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    return against_text(tables, probes[0], "curated")


def against_text(tables: Tables, probe: str, subset: str) -> Evidence:
    """Judges whether a probe beats every text control, for each claim that rests on that."""
    summary = tables["summary"][tables["summary"].subset == subset]
    aucs = usable(summary).set_index("method")
    if probe not in aucs.index:
        return no_estimate(summary)
    comparisons = usable(tables["comparisons"], subset=subset, method=probe)
    evidence = over_controls(text_comparisons(comparisons))
    return evidence.showing(estimate_of(aucs.loc[probe], "auc"), aucs.auc[evidence.against])


def _linear(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    if (table := tables["linearity"]).empty:
        return not_run("it needs `logistic` and a non-linear probe with a layer in common")
    subset = _subset(tables)
    table = table[table.subset == subset]
    if (tests := usable(table)).empty:
        return no_estimate(table)
    ahead = tests[(tests.p_holm < SIGNIFICANCE) & (tests.lead > 0)]
    candidates, threshold = (ahead, 0.0) if len(ahead) else (tests, MARGIN)
    closest = candidates.nlargest(1, "lead_high").iloc[0]
    evidence = below(estimate_of(closest, "lead"), threshold)
    return on_subset(evidence.noting(f"the closest is {closest.method}"), subset)


def _position(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    if tables["datasets"].primary.iloc[0] != "prompt_end":
        return None
    subset = _subset(tables)
    rows = usable(tables["positions"], subset=subset)
    if (early := usable(rows, position="question_10")).empty:
        return None
    late = usable(rows, position="prompt_end", method=early.method.iloc[0])
    end, start = estimate_of(late.iloc[0], "auc"), estimate_of(early.iloc[0], "auc")
    return on_subset(above(unpaired_difference(end, start)).showing(end, start.value), subset)


CLAIMS = [
    Claim(
        id="A1.labels",
        says="Share of answers that are correct",
        paper_value=f"423 of 846 after curation ({MODELS})",
        rule="Describes only: `value` is the share of labelled rows that are correct, and "
        "`control` the share of all rows that were cut off.",
        judge=_labels,
        requires=SIGNAL,
    ),
    Claim(
        id="A2.length",
        says="Curation removes the cue of length",
        paper_value=f"p > 0.4 ({PAPERS_POOL})",
        rule="Describes only: the AUC of length alone after curation, and in `control` before it.",
        judge=_length,
        requires=SIGNAL,
    ),
    Claim(
        id="A3.signal",
        says="A probe reads whether the answer is right",
        paper_value=f"70-75% accuracy ({PAPERS_POOL}); AUC 0.80 (GPT-2, TruthfulQA)",
        rule="The first probe's nested AUC on all rows. Supported if its interval lies above 0.5, "
        "and contradicted if it lies below 0.55.",
        judge=_signal,
    ),
    Claim(
        id="A3.curated",
        says="It does so with format, topic and length balanced",
        paper_value=f"70-75% ({PAPERS_POOL})",
        rule="The same on the curated rows. If the interval lies below 0.55, curation explains it.",
        judge=_curated,
        requires=SIGNAL,
    ),
    Claim(
        id="A3.beyond_text",
        says="The probe beats the text alone",
        paper_value="no bag-of-words control in the papers",
        rule="The first probe's AUC on all rows, against the text control that decides in "
        "`control`. Supported if it beats every text control that applies.",
        judge=_beyond_text,
        requires=SIGNAL,
    ),
    Claim(
        id="A3.curated_beyond_text",
        says="It does so on the curated rows",
        paper_value="no such control in the papers",
        rule="The same on the curated rows.",
        judge=_curated_beyond_text,
        requires=SIGNAL,
    ),
    Claim(
        id="A3.linear",
        says="Non-linear probes add nothing",
        paper_value=f"no gain ({PAPERS_POOL})",
        rule="The paired lead over `logistic` of the non-linear probe that may lead most, where "
        "both choose among the same layers. Contradicted if any lead is above 0 after Holm's "
        "correction; supported if every lead is below 0.05.",
        judge=_linear,
        requires=SIGNAL,
    ),
    Claim(
        id="A4.position",
        says="The signal grows along the prompt",
        paper_value=f"54% at a tenth of it, 74% at its end ({PAPERS_POOL})",
        rule="The AUC at the prompt's end, against that at a tenth of the question in `control`. "
        "Supported if the gap is above 0, contradicted if it is below.",
        judge=_position,
        requires=SIGNAL,
    ),
]
