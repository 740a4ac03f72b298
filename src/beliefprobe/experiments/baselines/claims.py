"""The second paper's claims about baselines, confounds and few labels."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from beliefprobe.experiments.probing.claims import SIGNAL, against_text
from beliefprobe.report.claims.base import Claim
from beliefprobe.report.claims.controls import controlled, text_differences
from beliefprobe.report.claims.evidence import Evidence, for_all, from_rows, missing, not_run
from beliefprobe.report.claims.thresholds import above, below, exceeds, given_signal, negated
from beliefprobe.report.rows import Tables, estimate_of, usable
from beliefprobe.stats.auc import CHANCE
from beliefprobe.stats.verdicts import MARGIN

NONLINEAR = ["mahalanobis", "nearest_neighbours", "rbf_svm", "convex_hull"]
PAPER_LABELS = 25
PAPER_EXPLAINED = 0.06
MIN_RECONSTRUCTED = 0.5
MAX_TIED = 0.8


def _closest(rows: pd.DataFrame, test: Callable[[Any], Evidence]) -> tuple[Any, Evidence]:
    """Finds the row that decides a claim about every method, and its evidence."""
    by_method = {row.method: row for _, row in rows.sort_values("lead_low").iterrows()}
    method, evidence = for_all({name: test(row) for name, row in by_method.items()})
    return by_method[method], evidence


def _beats_family(family: str, tables: Tables, probes: Sequence[str]) -> Evidence | None:
    table = tables["baselines"]
    rows = table[table.family == family]
    if rows.empty and family == "output":
        return not_run("there are no responses, or `baselines.datasets` leaves them out")
    return from_rows(rows, partial(_beats_all, text_controls=usable(table, family="text")))


def _beats_all(rows: pd.DataFrame, text_controls: pd.DataFrame) -> Evidence:
    closest, evidence = _closest(rows, lambda row: exceeds(estimate_of(row, "lead")))
    note = (
        f"{closest.method} reaches {closest.auc:.2f}, and the probe at "
        f"{closest.position} {closest.probe_auc:.2f}"
    )
    evidence = replace(evidence, note=note)
    if closest.family == "output":
        differences = text_differences(text_controls, "method", "lead")
        evidence = controlled(evidence, differences)
        evidence = replace(evidence, control=differences[evidence.against].value)
    if not evidence.shows_pattern:
        return evidence
    if closest.family == "sampling" and closest.tied > MAX_TIED:
        hint = "for free text, set `baselines.nli`"
        return evidence.undecided(f"{closest.tied:.0%} of rows have one entropy; {hint}")
    return given_signal(evidence, closest.probe_auc_low)


def _among_classifiers(
    decide: Callable[[pd.DataFrame], Evidence], tables: Tables, probes: Sequence[str]
) -> Evidence | None:
    def with_signal(rows: pd.DataFrame) -> Evidence:
        by_method = rows.set_index("method", drop=False).rename_axis(None)
        return given_signal(decide(by_method), by_method.auc_low["logistic"])

    return from_rows(tables["baselines"].query("family == 'classifier'"), with_signal)


def _centroid(rows: pd.DataFrame) -> Evidence:
    return below(estimate_of(rows.loc["centroid"], "lead"), MARGIN)


def _no_nonlinear_gain(rows: pd.DataFrame) -> Evidence:
    def gains_little(row: Any) -> Evidence:
        return below(negated(estimate_of(row, "lead")), MARGIN)

    closest, evidence = _closest(rows.loc[NONLINEAR], gains_little)
    return replace(evidence, note=f"the closest is {closest.method}")


def _length(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    evidence = against_text(tables, probes[0], "all")
    if pd.isna(evidence.value):
        return evidence
    length = usable(tables["summary"], subset="all", method="length").iloc[0]
    return evidence.showing(estimate_of(length, "auc"), evidence.control)


def _ratio(rows: pd.DataFrame) -> Evidence:
    probe = rows.iloc[0]
    if pd.isna(probe.ratio):
        return missing("the wordings do not change the states")
    ratio = estimate_of(probe, "ratio")
    differences = {"shuffling the labels": ratio.shifted(-(probe.ratio_shuffled + 1))}
    evidence = controlled(above(ratio, 1), differences, margin=0)
    return replace(evidence, control=probe.ratio_shuffled)


def _beyond_chance_and_text(rows: pd.DataFrame) -> Evidence:
    """Judges the first row's AUC, where the others are text controls that it is compared with."""
    evidence = exceeds(estimate_of(rows.iloc[0], "auc"), CHANCE)
    evidence = controlled(evidence, text_differences(rows, "method", "lead"))
    return replace(evidence, control=rows.set_index("method").auc[evidence.against])


def _paraphrased(rows: pd.DataFrame) -> Evidence:
    before = f"{rows.auc_original.iloc[0]:.2f} as they were given"
    return _beyond_chance_and_text(rows).noting(before)


def _sae(rows: pd.DataFrame) -> Evidence:
    row = rows.iloc[0]
    evidence = below(estimate_of(row, "explained"), PAPER_EXPLAINED)
    if evidence.verdict == "supported" and row.reconstructed < MIN_RECONSTRUCTED:
        note = f"the SAE reconstructs only {row.reconstructed:.0%} of these states' variance"
        evidence = evidence.undecided(note)
    return replace(evidence, control=row.explained_shuffled)


def _single_features(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    evidence = from_rows(tables["sae"], _sae)
    if evidence and evidence.verdict == "supported":
        return given_signal(evidence, tables["baselines"].auc_low.iloc[0])
    return evidence


def _few_labels(rows: pd.DataFrame) -> Evidence:
    uses_all = rows.all_labels.astype(bool)
    with_all = rows[uses_all].iloc[0]
    few = rows[~uses_all & (rows.labels == PAPER_LABELS)]
    if few.empty:
        if with_all.labels <= PAPER_LABELS:
            return missing(f"a fold has only {with_all.labels:.0f} labels to train on")
        return not_run(f"`baselines.labels` leaves out {PAPER_LABELS}")
    note = f"{with_all.auc:.2f} with all {with_all.labels:.0f} labels"
    return given_signal(_beyond_chance_and_text(few).noting(note), with_all.auc_low)


CLAIMS = [
    Claim(
        id="B2.output_baselines",
        says="The probe tells right from wrong better than the model's outputs do.",
        paper_value="ahead by 0.23 to 0.37 (11 models, TruthfulQA pairs)",
        rule="`value` is the lead of the 8-D PLS probe at the response's end over the closest of "
        "P(True), token entropy and log-likelihood, and `control` its lead over the text control "
        "that decides. Supported if it leads chance and all three, and beats every text control; "
        "contradicted if a lead over one of the three is negative or under 0.05.",
        judge=partial(_beats_family, "output"),
        # It requires no signal of the first probe, which may read before the answer.
    ),
    Claim(
        id="B2.semantic_entropy",
        says="From the question alone, the probe foresees errors better than semantic entropy "
        "does.",
        paper_value="ahead by at least 0.23 (11 models, TruthfulQA pairs)",
        rule="Only where the model answers. `value` is the lead of the 8-D PLS probe at the "
        "prompt's end over semantic entropy: supported if positive, contradicted if negative or "
        "under 0.05. A lead counts for nothing where over 80% of the rows have the same entropy.",
        judge=partial(_beats_family, "sampling"),
        requires=SIGNAL,
    ),
    Claim(
        id="B2.unsupervised",
        says="Labels are needed: no score of how unusual a state is does as well as the probe.",
        paper_value="at most 0.62, against 0.80 to 0.97 (11 models, TruthfulQA pairs)",
        rule="`value` is the 8-D PLS probe's lead over the closest of norm, PCA residual and "
        "local outlier factor. Supported if it leads all three; contradicted if a lead is "
        "negative or under 0.05.",
        judge=partial(_beats_family, "unsupervised"),
        requires=SIGNAL,
    ),
    Claim(
        id="B2.centroid",
        says="The nearest class mean does as well as logistic regression.",
        paper_value="within 0.02 (11 models, TruthfulQA pairs)",
        rule="`value` is logistic regression's lead over the centroid in 8-D PLS. Supported if "
        "its interval lies under 0.05 and contradicted if over, provided that the probe beats "
        "chance.",
        judge=partial(_among_classifiers, _centroid),
        requires=SIGNAL,
    ),
    Claim(
        id="B2.nonlinear",
        says="No non-linear classifier improves on the linear one.",
        paper_value="no gain (11 models, TruthfulQA pairs)",
        rule="`value` is the gain over logistic regression of the closest of Mahalanobis, 10-NN, "
        "RBF SVM and convex hull. Supported if all four intervals lie under 0.05 and contradicted "
        "if one lies over it, provided that the probe beats chance.",
        judge=partial(_among_classifiers, _no_nonlinear_gain),
        requires=SIGNAL,
    ),
    Claim(
        id="B3.length",
        says="The probe reads meaning, and not length or other surface features.",
        paper_value="length alone 0.54 (TruthfulQA pairs)",
        rule="`value` is the AUC of length alone, and `control` that of the text control that "
        "decides. The verdict is that of `A3.beyond_text`.",
        judge=_length,
        requires=SIGNAL,
    ),
    Claim(
        id="B3.paraphrase_ratio",
        says="Correctness moves a state further than rewording the answer does.",
        paper_value="17.4 (TruthfulQA pairs; the model is not named)",
        rule="`value` is the squared distance between the class means over the variance among one "
        "answer's paraphrases, and `control` the same with shuffled labels. Supported if it is "
        "above 1 and beats that control by 1, and contradicted if it is below 1.",
        judge=lambda tables, _: from_rows(tables["paraphrases"], _ratio),
        requires=SIGNAL,
    ),
    Claim(
        id="B3.paraphrase_auc",
        says="The probe still works on reworded answers.",
        paper_value="no figure (TruthfulQA pairs)",
        rule="`value` is the AUC on paraphrases of a probe trained on the answers as given, and "
        "`control` that of the text control that decides, trained likewise. Supported if it beats "
        "chance and every text control; contradicted if it is under 0.55 and does not beat "
        "chance.",
        judge=lambda tables, _: from_rows(tables["paraphrases"], _paraphrased),
        requires=SIGNAL,
    ),
    Claim(
        id="B3.sae",
        says="No single SAE feature carries the signal.",
        paper_value="under 0.06 (TruthfulQA pairs; the model is not named)",
        rule="`value` is the share of the label's held-out variance that the training folds' best "
        "feature explains, and `control` the best in-sample share with shuffled labels. "
        "Contradicted if it lies over 0.06; supported if under, provided that the probe beats "
        "chance and the SAE reconstructs half of the states' variance.",
        judge=_single_features,
        requires=SIGNAL,
    ),
    Claim(
        id="B9.few_labels",
        says="25 labels are enough for the centroid to detect errors.",
        paper_value="0.69, which is 89% of the AUC with all labels (GPT-2, TruthfulQA pairs)",
        rule="`value` is the 5-D PLS centroid's AUC with 25 labels, which also choose its layer, "
        "and `control` that of the text control that decides, on the same 25. Supported if it "
        "beats chance and every text control; contradicted if it is under 0.55 and does not beat "
        "chance, while the centroid with all labels does.",
        judge=lambda tables, _: from_rows(tables["few_labels"], _few_labels),
        requires=SIGNAL,
    ),
]
