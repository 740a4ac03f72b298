"""The papers' claims about transfer, scale and the generation gap."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from beliefprobe.experiments.transfer.names import OTHERS, SATURATED_FROM, WORDS
from beliefprobe.report.claims.base import (
    MARGIN,
    Claim,
    Evidence,
    Judge,
    Tables,
    below,
)
from beliefprobe.report.claims.leads import CHANCE, exceeds, from_rows, given_signal, undecided
from beliefprobe.report.claims.tools import interval, no_figure

TEXT_RIVALS = [WORDS, "length"]
Decide = Callable[[pd.DataFrame, pd.DataFrame], Evidence]
"""From the cells by (source, method), with `own` for the diagonal, and the paired differences."""


def _between_datasets(answers: str, decide: Decide) -> Judge:
    def judge(tables: Tables, probes: Sequence[str]) -> Evidence | None:
        cells = tables["transfer"]
        if cells.empty or cells.answers.iloc[0] != answers:
            return None
        if not (cells.source == OTHERS).any():
            return no_figure(cells)
        source = cells.source.mask(cells.source == cells.dataset, "(own)")
        differences = tables["transfer_differences"].set_index(["method", "against"])
        return decide(cells.set_index([source, "method"]), differences)

    return judge


def _best_text(cells: pd.DataFrame) -> float:
    return max(cells.auc[OTHERS, rival] for rival in TEXT_RIVALS)


def _one_axis(cells: pd.DataFrame, differences: pd.DataFrame) -> Evidence:
    evidence = exceeds(*interval(cells.loc[OTHERS, "full_tuned"], "auc"), CHANCE)
    explained = any(differences.lead_low["full_tuned", rival] <= 0 for rival in TEXT_RIVALS)
    own = cells.loc["(own)", "full_tuned"]
    evidence = replace(evidence, control=_best_text(cells), note=f"{own.auc:.2f} in its own task")
    if evidence.verdict == "supported":
        return evidence.unless_control(explained)
    return given_signal(evidence, own.auc_low)


def _domain_specific(cells: pd.DataFrame, differences: pd.DataFrame) -> Evidence:
    own = cells.loc["(own)", "full"]
    evidence = below(*interval(cells.loc[OTHERS, "full"], "auc"), CHANCE + MARGIN)
    evidence = replace(evidence, control=_best_text(cells), note=f"{own.auc:.2f} in its own domain")
    return given_signal(evidence, own.auc_low) if evidence.verdict == "supported" else evidence


def _pls_gain(cells: pd.DataFrame, differences: pd.DataFrame) -> Evidence:
    evidence = exceeds(*interval(differences.loc["pls", "full"], "lead"))
    tuned = differences.loc["pls", "full_tuned"]
    evidence = replace(evidence.unless_control(tuned.lead_low <= 0), control=tuned.lead)
    if evidence.verdict != "contradicted" and cells.auc_low[OTHERS, "pls"] <= CHANCE:
        return undecided(evidence, "the other sets' PLS probes do not beat chance")
    return evidence


def _between_models(rows: pd.DataFrame) -> Evidence:
    by_source = rows.set_index("source")
    mapped, own = by_source.loc[OTHERS], by_source.loc[rows.model.iloc[0]]
    evidence = exceeds(*interval(mapped, "auc"), CHANCE).unless_control(mapped.lead_low <= 0)
    value, low, high = (1 + change / own.auc for change in interval(mapped, "change"))
    evidence = evidence.showing(value, low, high, by_source.retained[WORDS])
    note = f"AUC {mapped.auc:.2f}, against {own.auc:.2f} for its own probe"
    return given_signal(replace(evidence, note=note), own.auc_low)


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
    evidence = exceeds(*interval(given, "gap"))
    if "given_as_few" in by_method.index:
        as_few = by_method.loc["given_as_few"]
        evidence = replace(evidence.unless_control(as_few.gap_low <= 0), control=as_few.gap)
    note = f"{given.auc:.2f} on the answers in {given.given}, {own.auc:.2f} on its own"
    return given_signal(replace(evidence, note=note), max(given.auc_low, own.auc_low))


CLAIMS = [
    Claim(
        "A11.transfer",
        "One belief axis serves across tasks.",
        "no figure (Gemma 3, Llama 3.1 and Mistral Small; maths, code, planning and logic)",
        "`value` is the mean AUC on this task of the tuned logistic probes of the other tasks that "
        "the model answers, and `control` the better of bag of words and length, moved likewise. "
        "Supported if it beats chance, and explained by the control unless it leads both; "
        "contradicted if it is under 0.55 and does not beat chance, while the task's own does.",
        _between_datasets("own", _one_axis),
    ),
    Claim(
        "B8.model_transfer",
        "A probe keeps much of its AUC on another model.",
        "0.54 to 0.92 retained (TruthfulQA pairs; the alignment is not described)",
        "`value` is the mean AUC of the other models' probes, mapped onto this one, over its own "
        "probe's; `control` is the same for a bag of words passed through such a map. Supported "
        "if the mapped probes beat chance, and explained by the control unless they lead it; "
        "contradicted if they are under 0.55 and do not beat chance, while its own probe does.",
        lambda tables, _: from_rows(tables["model_transfer"], _between_models),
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
        "Supported if positive, and explained by the control unless that is positive too; "
        "contradicted if negative or under 0.05.",
        lambda tables, _: from_rows(tables["generation_gap"], _gap),
    ),
    Claim(
        "B12.domain_specific",
        "A full-width probe falls to chance on another data set.",
        "0.47 to 0.51 (GPT-2; TruthfulQA, SciQ, CommonsenseQA, HaluEval and FEVER)",
        "`value` is the mean AUC on this data set of the others' full-width probes, and `control` "
        "the better of bag of words and length, moved likewise. Contradicted if it lies over "
        "0.55; supported if under, provided that the data set's own probe beats chance.",
        _between_datasets("given", _domain_specific),
    ),
    Claim(
        "B12.pls_gain",
        "Five PLS components transfer better than the full width.",
        "0.10 to 0.14 more (Qwen2-7B, the same five sets)",
        "`value` is the mean lead on this data set of the others' PLS probes over their "
        "full-width ones, and `control` the lead over full-width probes with a tuned penalty. "
        "Supported if positive and the PLS probes beat chance, and explained by the control "
        "unless that is positive too; contradicted if negative or under 0.05.",
        _between_datasets("given", _pls_gain),
    ),
]
