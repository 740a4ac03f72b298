"""Claims about putting the signal to use."""

from collections.abc import Sequence

import pandas as pd

from beliefprobe.experiments.probing.claims import SIGNAL
from beliefprobe.report.claims.base import Claim
from beliefprobe.report.claims.controls import from_ruling, text_comparisons
from beliefprobe.report.claims.evidence import Evidence, no_estimate
from beliefprobe.report.claims.thresholds import above, below
from beliefprobe.report.rows import Tables, estimate_of, usable
from beliefprobe.stats.auc import CHANCE
from beliefprobe.stats.intervals import Estimate
from beliefprobe.stats.verdicts import detects

SHARE_SKIPPED = 0.25


def _routing(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    if (rows := usable(tables["tokens_saved"], skipped=SHARE_SKIPPED)).empty:
        return None
    return below(estimate_of(rows.iloc[0], "lost"), rows.tokens_saved.iloc[0])


def _detects(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    return _judge_detector(tables, tables["detector"].query("method == 'detector'"))


def _second_detects(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    return _judge_detector(tables, tables["detector"].query("method != 'detector'"))


def _judge_detector(tables: Tables, rows: pd.DataFrame) -> Evidence:
    if usable(rows).empty:
        return no_estimate(rows)
    auc = estimate_of(rows.iloc[0], "auc")
    tests = usable(tables["detector_comparisons"], method=rows.method.iloc[0])
    evidence = from_ruling(detects(auc, text_comparisons(tests)))
    control_aucs = tests.set_index("against").rival_auc
    return evidence.showing(auc, control_aucs.get(evidence.against, CHANCE))


def _better(tables: Tables, probes: Sequence[str]) -> Evidence | None:
    rows = usable(tables["detector_comparisons"], method="detector", against="pls_centroid")
    if rows.empty:
        return no_estimate(tables["detector"])
    row = rows.iloc[0]
    return above(Estimate(row.auc_difference, row.low, row.high))


CLAIMS = [
    Claim(
        id="A10.routing",
        says="Skipping predicted failures saves tokens cheaply",
        paper_value="proposed, not measured",
        rule="The share of solved problems lost by skipping the lowest-scored quarter, against "
        "the share of tokens saved in `control`, which skipping at random would lose. Supported "
        "if it is less.",
        judge=_routing,
        requires=SIGNAL,
    ),
    Claim(
        id="B13.detector",
        says="One pass detects errors",
        paper_value="AUC 0.80 (GPT-2, TruthfulQA) at under 1 ms a token",
        rule="The detector's nested AUC, against chance or the text control that decides in "
        "`control`. Supported if it beats chance and every text control, and contradicted if "
        "chance does as well. The detector's card gives the same verdict.",
        judge=_detects,
    ),
    Claim(
        id="B13.second_detector",
        says="So does the detector that reads on the other side of the answer",
        paper_value="not in the papers",
        rule="The same for `detector_before` or `detector_after`, where the model answers.",
        judge=_second_detects,
    ),
    Claim(
        id="B13.better",
        says="Ours beats the paper's detector",
        paper_value="5-D PLS, nearest centroid",
        rule="The paired lead in AUC over the nearest centroid in 5-D PLS space, with its layer "
        "chosen in the training folds. Supported if it is above 0, contradicted if it is below.",
        judge=_better,
        requires=SIGNAL,
    ),
]
