"""The second paper's claims about baselines, confounds and few labels."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from beliefprobe.report.claims.base import (
    MARGIN,
    Claim,
    Evidence,
    Judge,
    Tables,
    above,
    below,
    missing,
)
from beliefprobe.report.claims.leads import CHANCE, exceeds, from_rows, given_signal, undecided
from beliefprobe.report.claims.tools import interval

NONLINEAR = ["mahalanobis", "nearest_neighbours", "rbf_svm", "convex_hull"]
PAPER_LABELS = 25
PAPER_EXPLAINED = 0.06
LEAST_RECONSTRUCTED = 0.5


def _for_all(rows: pd.DataFrame, test: Callable[[Any], Evidence]) -> tuple[Any, Evidence]:
    """The row that decides a claim about every row, and its evidence.

    Support needs every test to pass, and so no correction; one of several may refute by luck.
    """
    tested = [(row, test(row)) for _, row in rows.sort_values("lead_low").iterrows()]
    for row, evidence in tested:
        if evidence.verdict == "contradicted":
            return row, replace(evidence, p_value=min(1, len(rows) * evidence.p_value))
    return tested[0]


def _probe_leads(family: str) -> Judge:
    def judge(tables: Tables, probes: Sequence[str]) -> Evidence | None:
        table = tables["baselines"]
        words = table[(table.family == "text") & (table.status == "ok")]

        def decide(rows: pd.DataFrame) -> Evidence:
            closest, evidence = _for_all(rows, lambda row: exceeds(*interval(row, "lead")))
            if family == "output" and len(words):
                evidence = evidence.unless_control(words.lead_low.iloc[0] <= 0)
                evidence = replace(evidence, control=words.lead.iloc[0])
            return replace(
                evidence,
                note=f"{closest.method} reaches {closest.auc:.2f}, and the probe at "
                f"{closest.position} {closest.probe_auc:.2f}",
            )

        evidence = from_rows(table[table.family == family], decide)
        if evidence is None and family == "output":
            return missing("there are no responses, or `baselines.datasets` leaves them out")
        return evidence

    return judge


def _among_classifiers(decide: Callable[[pd.DataFrame], Evidence]) -> Judge:
    def with_signal(rows: pd.DataFrame) -> Evidence:
        by_method = rows.set_index("method")
        return given_signal(decide(by_method), by_method.auc_low["logistic"])

    return lambda tables, _: from_rows(
        tables["baselines"].query("family == 'classifier'"), with_signal
    )


def _centroid(rows: pd.DataFrame) -> Evidence:
    return below(*interval(rows.loc["centroid"], "lead"), MARGIN)


def _no_nonlinear_gain(rows: pd.DataFrame) -> Evidence:
    closest, evidence = _for_all(
        rows.loc[NONLINEAR], lambda row: below(-row.lead, -row.lead_high, -row.lead_low, MARGIN)
    )
    return replace(evidence, note=f"the closest is {closest.name}")


def _length(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    def decide(rows: pd.DataFrame) -> Evidence:
        tests = tables["comparisons"]
        tests = tests[(tests.subset == "all") & (tests.method == probes[0])].set_index("against")
        if "length" not in tests.index:
            return missing("the probe has no figure")
        evidence = exceeds(*tests.loc["length", ["auc_difference", "low", "high"]])
        words = summary.auc[summary.method == "bag_of_words"].iloc[0]
        evidence = evidence.unless_control(tests.low["bag_of_words"] <= 0)
        return evidence.showing(*interval(rows.iloc[0], "auc"), words)

    summary = tables["summary"].query("subset == 'all'")
    return from_rows(summary[summary.method == "length"], decide)


def _ratio(rows: pd.DataFrame) -> Evidence:
    probe = rows.iloc[0]
    if pd.isna(probe.ratio):
        return missing("the wordings do not change the states")
    evidence = above(*interval(probe, "ratio"), 1)
    evidence = evidence.unless_control(probe.ratio_low <= probe.ratio_shuffled + 1)
    return replace(evidence, control=probe.ratio_shuffled)


def _reworded(rows: pd.DataFrame) -> Evidence:
    probe, words = rows.iloc[0], rows.iloc[1]
    evidence = exceeds(*interval(probe, "auc"), CHANCE).unless_control(words.lead_low <= 0)
    return replace(evidence, control=words.auc, note=f"{probe.auc_original:.2f} as they were given")


def _sae(rows: pd.DataFrame) -> Evidence:
    row = rows.iloc[0]
    evidence = below(*interval(row, "explained"), PAPER_EXPLAINED)
    if evidence.verdict == "supported" and row.reconstructed < LEAST_RECONSTRUCTED:
        note = f"the SAE reconstructs only {row.reconstructed:.0%} of these states' variance"
        evidence = undecided(evidence, note)
    return replace(evidence, control=row.explained_shuffled)


def _single_features(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    evidence = from_rows(tables["sae"], _sae)
    if evidence and evidence.verdict == "supported":
        return given_signal(evidence, tables["baselines"].auc_low.iloc[0])
    return evidence


def _few_labels(rows: pd.DataFrame) -> Evidence:
    every = rows[rows.all_labels.astype(bool)].iloc[0]
    few = rows[~rows.all_labels.astype(bool) & (rows.labels == PAPER_LABELS)]
    if few.empty:
        return missing(f"the curve has no point at {PAPER_LABELS} labels")
    centroid, words = few.iloc[0], few.iloc[1]
    evidence = exceeds(*interval(centroid, "auc"), CHANCE).unless_control(words.lead_low <= 0)
    note = f"{every.auc:.2f} with all {every.labels} labels"
    return given_signal(replace(evidence, control=words.auc, note=note), every.auc_low)


CLAIMS = [
    Claim(
        "B2.output_baselines",
        "The probe tells right from wrong better than the model's outputs do.",
        "ahead by 0.23 to 0.37 (11 models, TruthfulQA pairs)",
        "`value` is the lead of the 8-D PLS probe at the response's end over the closest of "
        "P(True), token entropy and log-likelihood, and `control` its lead over a bag of words on "
        "the same text. Supported if it leads all three, and explained by the control unless it "
        "leads the bag of words too; contradicted if a lead is negative or under 0.05.",
        _probe_leads("output"),
    ),
    Claim(
        "B2.semantic_entropy",
        "From the question alone, the probe foresees errors better than semantic entropy does.",
        "ahead by at least 0.23 (11 models, TruthfulQA pairs)",
        "Only where the model answers. `value` is the lead of the 8-D PLS probe at the prompt's "
        "end over semantic entropy: supported if positive, contradicted if negative or under 0.05.",
        _probe_leads("sampling"),
    ),
    Claim(
        "B2.unsupervised",
        "Labels are needed: no score of how unusual a state is does as well as the probe.",
        "at most 0.62, against 0.80 to 0.97 (11 models, TruthfulQA pairs)",
        "`value` is the 8-D PLS probe's lead over the closest of norm, PCA residual and local "
        "outlier factor. Supported if it leads all three; contradicted if a lead is negative or "
        "under 0.05.",
        _probe_leads("unsupervised"),
    ),
    Claim(
        "B2.centroid",
        "The nearest class mean does as well as logistic regression.",
        "within 0.02 (11 models, TruthfulQA pairs)",
        "`value` is logistic regression's lead over the centroid in 8-D PLS. Supported if its "
        "interval lies under 0.05 and contradicted if over, provided that the probe beats chance.",
        _among_classifiers(_centroid),
    ),
    Claim(
        "B2.nonlinear",
        "No non-linear classifier improves on the linear one.",
        "no gain (11 models, TruthfulQA pairs)",
        "`value` is the gain over logistic regression of the closest of Mahalanobis, 10-NN, RBF "
        "SVM and convex hull. Supported if all four intervals lie under 0.05 and contradicted if "
        "one lies over it, provided that the probe beats chance.",
        _among_classifiers(_no_nonlinear_gain),
    ),
    Claim(
        "B3.length",
        "The probe reads meaning, and not length or other surface features.",
        "length alone 0.54 (TruthfulQA pairs)",
        "`value` is the AUC of length alone, and `control` that of a bag of words. Supported if "
        "the first probe leads length, and explained by the control unless it leads the bag of "
        "words too; contradicted if its lead over length is negative or under 0.05.",
        _length,
    ),
    Claim(
        "B3.paraphrase_ratio",
        "Correctness moves a state further than rewording the answer does.",
        "17.4 (TruthfulQA pairs; the model is not named)",
        "`value` is the squared distance between the class means over the variance among one "
        "answer's wordings, and `control` the same with shuffled labels. Supported if it is above "
        "1 and contradicted if below; explained by the control unless it exceeds that by 1.",
        lambda tables, _: from_rows(tables["paraphrases"], _ratio),
    ),
    Claim(
        "B3.paraphrase_auc",
        "The probe still works on reworded answers.",
        "no figure (TruthfulQA pairs)",
        "`value` is the AUC on paraphrases of a probe trained on the answers as given, and "
        "`control` that of a bag of words trained likewise. Supported if it beats chance, and "
        "explained by the control unless it leads that too; contradicted if it is under 0.55 "
        "and does not beat chance.",
        lambda tables, _: from_rows(tables["paraphrases"], _reworded),
    ),
    Claim(
        "B3.sae",
        "No single SAE feature carries the signal.",
        "under 0.06 (TruthfulQA pairs; the model is not named)",
        "`value` is the share of the label's held-out variance that the training folds' best "
        "feature explains, and `control` the best in-sample share with shuffled labels. "
        "Contradicted if it lies over 0.06; supported if under, provided that the probe beats "
        "chance and the SAE reconstructs half of the states' variance.",
        _single_features,
    ),
    Claim(
        "B9.few_labels",
        "25 labels are enough for the centroid to detect errors.",
        "0.69, which is 89% of the AUC with all labels (GPT-2, TruthfulQA pairs)",
        "`value` is the 5-D PLS centroid's AUC with 25 labels, and `control` that of a bag of "
        "words on the same 25. Supported if it beats chance, and explained by the control unless "
        "it leads that too; contradicted if it is under 0.55 and does not beat chance, while the "
        "centroid with all labels does.",
        lambda tables, _: from_rows(tables["few_labels"], _few_labels),
    ),
]
