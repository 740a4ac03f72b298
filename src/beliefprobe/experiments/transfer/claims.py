"""The papers' claims about transfer, scale and the generation gap."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from beliefprobe.experiments.transfer.names import SATURATED_FROM
from beliefprobe.report.claims.base import Claim, Evidence, Judge, Tables, below
from beliefprobe.report.claims.leads import controlled, exceeds, from_rows, given_signal
from beliefprobe.report.claims.pairs import (
    between_datasets,
    between_models,
    falls_to_chance,
    pls_gains,
    serves,
)
from beliefprobe.report.claims.tools import interval
from beliefprobe.stats.verdicts import MARGIN

EACH_SOURCE = (
    " Each source is judged alone, and all must support the claim. The figures are those of the "
    "source that decides, and `note` gives every source's AUC and names an inversion."
)


def _by_size(saturated: bool) -> Judge:
    def decide(rows: pd.DataFrame) -> Evidence:
        row = rows.iloc[0]
        if pd.isna(row.against):
            return Evidence("measured", *interval(row, "auc"), note="no smaller model has a figure")
        gain = interval(row, "gain")
        evidence = below(*gain, MARGIN) if saturated else exceeds(*gain)
        evidence = evidence.showing(*interval(row, "auc"), row.auc - row.gain)
        note = f"{gain[0]:+.2f} ({gain[1]:+.2f} to {gain[2]:+.2f}) against {row.against}"
        return given_signal(replace(evidence, note=note), row.auc_low)

    def judge(tables: Tables, probes: Sequence[str]) -> Evidence | None:
        rows = tables["scaling"]
        if rows.empty:
            return None
        past = rows.against_parameters.fillna(0) >= SATURATED_FROM
        return from_rows(rows[past == saturated], decide)

    return judge


def _depth(rows: pd.DataFrame) -> Evidence:
    return Evidence("measured", *interval(rows.iloc[0], "depth"))


def _gap(rows: pd.DataFrame) -> Evidence:
    by_method = rows.set_index("method")
    given, own = by_method.loc["given"], by_method.loc["own"]
    note = f"{given.auc:.2f} on the answers in {given.given}, {own.auc:.2f} on its own"
    evidence = replace(exceeds(*interval(given, "gap")), note=note)
    if "given_as_few" in by_method.index:
        as_few = interval(by_method.loc["given_as_few"], "gap")
        leads = {"the probe on its own answers with as many labels": as_few}
        evidence = replace(controlled(evidence, leads), control=as_few[0])
    return given_signal(evidence, max(given.auc_low, own.auc_low))


CLAIMS = [
    Claim(
        "A11.transfer",
        "One belief axis serves across tasks.",
        "no figure (Gemma 3, Llama 3.1 and Mistral Small; maths, code, planning and logic)",
        "`value` is the AUC on this task of another task's tuned logistic probe, and `control` "
        "that of the text control that decides, moved likewise. Supported if it beats chance and "
        "every text control; contradicted if it is under 0.55 and does not beat chance, while the "
        "task's own probe does." + EACH_SOURCE,
        between_datasets("own", "full_tuned", serves),
    ),
    Claim(
        "B8.model_transfer",
        "A probe keeps much of its AUC on another model.",
        "0.54 to 0.92 retained (TruthfulQA pairs; the alignment is not described)",
        "`value` is the AUC of another model's probe, mapped onto this one, over its own probe's; "
        "`control` is the same for the text control that decides, passed through such a map. "
        "Supported if it beats chance and every text control; contradicted if it is under 0.55 and "
        "does not beat chance, while the model's own probe does." + EACH_SOURCE,
        between_models,
    ),
    Claim(
        "B8.scaling",
        "A larger model holds a stronger signal.",
        "0.80 at 124M to 0.97 at 3B (GPT-2 to Llama-3.2-3B, TruthfulQA pairs)",
        "`value` is the probe's AUC, and `control` that of the smallest model, whose own row is "
        "measured. Supported if the gain is positive, and contradicted if it is negative or under "
        "0.05. Size is not all that differs between models.",
        _by_size(saturated=False),
    ),
    Claim(
        "B8.saturation",
        "Past 3 billion parameters the signal grows no more.",
        "0.97 at 3B, 0.92 to 0.95 from 7B to 14B (TruthfulQA pairs)",
        "`value` is the probe's AUC, and `control` that of the smallest model with 3 billion "
        "parameters or more. Supported if the gain lies under 0.05, and contradicted if over.",
        _by_size(saturated=True),
    ),
    Claim(
        "B8.depth",
        "The best layer is the last in a base model, and earlier in an instruction-tuned one.",
        "1.0 for the GPT-2 family, 0.43 to 0.75 for eight tuned models (TruthfulQA pairs)",
        "Measured: `value` is the median depth of the layers that the folds chose, as a share of "
        "the model's blocks, and `low` and `high` are their range.",
        lambda tables, _: from_rows(tables["scaling"], _depth),
    ),
    Claim(
        "B11.generation_gap",
        "A probe does better on given answers than on the model's own.",
        "a gap, with no figure (TruthfulQA)",
        "`value` is the 5-D PLS probe's AUC on given answers less that on the model's own, both at "
        "the response's end; `control` is the same with no more given labels than own ones. "
        "Supported if it is positive and that beats zero too; contradicted if negative or under "
        "0.05.",
        lambda tables, _: from_rows(tables["generation_gap"], _gap),
        # The gap is widest where the model's own answers show no signal at all.
        needs_signal=False,
    ),
    Claim(
        "B12.domain_specific",
        "A full-width probe falls to chance on another data set.",
        "0.47 to 0.51 (GPT-2; TruthfulQA, SciQ, CommonsenseQA, HaluEval and FEVER)",
        "`value` is the AUC on this data set of another's full-width probe, and `control` that of "
        "the best text control, moved likewise. Supported if it lies between 0.45 and 0.55, while "
        "the data set's own probe beats chance. Contradicted if it lies over 0.55, or under 0.45, "
        "where the probe is inverted." + EACH_SOURCE,
        between_datasets("given", "full", falls_to_chance),
    ),
    Claim(
        "B12.pls_gain",
        "Five PLS components transfer better than the full width.",
        "0.10 to 0.14 more (Qwen2-7B, the same five sets)",
        "`value` is the lead on this data set of another's PLS probe over its full-width one, and "
        "`control` the lead over a full-width probe with a tuned penalty. Supported if it is "
        "positive, and the PLS probe beats chance and that control; contradicted if negative or "
        "under 0.05." + EACH_SOURCE,
        between_datasets("given", "pls", pls_gains),
    ),
]
