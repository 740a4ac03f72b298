"""The papers' claims about transfer, scale and the generation gap."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from beliefprobe.experiments.probing.claims import SIGNAL
from beliefprobe.experiments.transfer.claims_by_source import (
    between_datasets,
    between_models,
    falls_to_chance,
    pls_gains,
    serves,
)
from beliefprobe.experiments.transfer.names import SATURATED_FROM
from beliefprobe.report.claims.base import Claim
from beliefprobe.report.claims.controls import controlled
from beliefprobe.report.claims.evidence import Evidence, from_rows, measured
from beliefprobe.report.claims.thresholds import below, exceeds, given_signal
from beliefprobe.report.findings import bracketed
from beliefprobe.report.rows import Tables, estimate_of
from beliefprobe.stats.verdicts import MARGIN

EVERY_SOURCE = (
    " Each source is judged alone, and all must support the claim. The estimates are those of "
    "the source that decides, and `note` gives every source's AUC and names an inversion."
)


def _by_size(tables: Tables, probes: Sequence[str], saturated: bool) -> Evidence | None:
    """Judges the comparisons with a model that is past the paper's plateau, or with one before."""
    if (rows := tables["scaling"]).empty:
        return None
    past_plateau = rows.against_parameters.fillna(0) >= SATURATED_FROM
    return from_rows(rows[past_plateau == saturated], partial(_gain_from_size, saturated=saturated))


def _gain_from_size(rows: pd.DataFrame, saturated: bool) -> Evidence:
    row = rows.iloc[0]
    auc = estimate_of(row, "auc")
    if pd.isna(row.against):
        return measured(auc).noting("no smaller model has a figure")
    gain = estimate_of(row, "gain")
    evidence = below(gain, MARGIN) if saturated else exceeds(gain)
    evidence = replace(evidence, note=f"{bracketed(gain, '+')} against {row.against}")
    return given_signal(evidence.showing(auc, auc.value - gain.value), auc.low)


def _depth(rows: pd.DataFrame) -> Evidence:
    return measured(estimate_of(rows.iloc[0], "depth"))


def _gap(rows: pd.DataFrame) -> Evidence:
    by_method = rows.set_index("method")
    given, generated = by_method.loc["given"], by_method.loc["own"]
    note = f"{given.auc:.2f} on the answers in {given.given}, {generated.auc:.2f} on its own"
    evidence = replace(exceeds(estimate_of(given, "gap")), note=note)
    if "given_as_few" in by_method.index:
        as_few = estimate_of(by_method.loc["given_as_few"], "gap")
        differences = {"the probe on its own answers with as many labels": as_few}
        evidence = replace(controlled(evidence, differences), control=as_few.value)
    return given_signal(evidence, max(given.auc_low, generated.auc_low))


CLAIMS = [
    Claim(
        id="A11.transfer",
        says="One belief axis serves across tasks.",
        paper_value="no figure "
        "(Gemma 3, Llama 3.1 and Mistral Small; maths, code, planning and logic)",
        rule="`value` is the AUC on this task of another task's tuned logistic probe, and "
        "`control` that of the text control that decides, moved likewise. Supported if it beats "
        "chance and every text control; contradicted if it is under 0.55 and does not beat "
        "chance, while the task's own probe does." + EVERY_SOURCE,
        judge=partial(between_datasets, "own", "full_tuned", serves),
        requires=SIGNAL,
    ),
    Claim(
        id="B8.model_transfer",
        says="A probe keeps much of its AUC on another model.",
        paper_value="0.54 to 0.92 retained (TruthfulQA pairs; the alignment is not described)",
        rule="`value` is the AUC of another model's probe, mapped onto this one, over its own "
        "probe's; `control` is the same for the text control that decides, passed through such a "
        "map. Supported if it beats chance and every text control; contradicted if it is under "
        "0.55 and does not beat chance, while the model's own probe does." + EVERY_SOURCE,
        judge=between_models,
        requires=SIGNAL,
    ),
    Claim(
        id="B8.scaling",
        says="A larger model holds a stronger signal.",
        paper_value="0.80 at 124M to 0.97 at 3B (GPT-2 to Llama-3.2-3B, TruthfulQA pairs)",
        rule="`value` is the probe's AUC, and `control` that of the smallest model, whose own row "
        "is measured. Supported if the gain is positive, and contradicted if it is negative or "
        "under 0.05. Size is not all that differs between models.",
        judge=partial(_by_size, saturated=False),
        requires=SIGNAL,
    ),
    Claim(
        id="B8.saturation",
        says="Past 3 billion parameters the signal grows no more.",
        paper_value="0.97 at 3B, 0.92 to 0.95 from 7B to 14B (TruthfulQA pairs)",
        rule="`value` is the probe's AUC, and `control` that of the smallest model with 3 billion "
        "parameters or more. Supported if the gain lies under 0.05, and contradicted if over.",
        judge=partial(_by_size, saturated=True),
        requires=SIGNAL,
    ),
    Claim(
        id="B8.depth",
        says="The best layer is the last in a base model, and earlier in an instruction-tuned one.",
        paper_value="1.0 for the GPT-2 family, 0.43 to 0.75 for eight tuned models "
        "(TruthfulQA pairs)",
        rule="Measured: `value` is the median depth of the layers that the folds chose, as a "
        "share of the model's blocks, and `low` and `high` are their range.",
        judge=lambda tables, _: from_rows(tables["scaling"], _depth),
        requires=SIGNAL,
    ),
    Claim(
        id="B11.generation_gap",
        says="A probe does better on given answers than on the model's own.",
        paper_value="a gap, with no figure (TruthfulQA)",
        rule="`value` is the 5-D PLS probe's AUC on given answers less that on the model's own, "
        "both at the response's end; `control` is the same with no more given labels than own "
        "ones. Supported if it is positive and that beats zero too; contradicted if negative or "
        "under 0.05.",
        judge=lambda tables, _: from_rows(tables["generation_gap"], _gap),
        # It requires no signal: the gap is widest where the model's own answers show none.
    ),
    Claim(
        id="B12.domain_specific",
        says="A full-width probe falls to chance on another data set.",
        paper_value="0.47 to 0.51 (GPT-2; TruthfulQA, SciQ, CommonsenseQA, HaluEval and FEVER)",
        rule="`value` is the AUC on this data set of another's full-width probe, and `control` "
        "that of the best text control, moved likewise. Supported if it lies between 0.45 and "
        "0.55, while the data set's own probe beats chance. Contradicted if it lies over 0.55, or "
        "under 0.45, where the probe is inverted." + EVERY_SOURCE,
        judge=partial(between_datasets, "given", "full", falls_to_chance),
        requires=SIGNAL,
    ),
    Claim(
        id="B12.pls_gain",
        says="Five PLS components transfer better than the full width.",
        paper_value="0.10 to 0.14 more (Qwen2-7B, the same five sets)",
        rule="`value` is the lead on this data set of another's PLS probe over its full-width "
        "one, and `control` the lead over a full-width probe with a tuned penalty. Supported if "
        "it is positive, and the PLS probe beats chance and that control; contradicted if "
        "negative or under 0.05." + EVERY_SOURCE,
        judge=partial(between_datasets, "given", "pls", pls_gains),
        requires=SIGNAL,
    ),
]
