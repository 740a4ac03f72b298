"""Whether the detector can be used, for one model on one data set."""

from collections.abc import Sequence
from typing import Any

from beliefprobe.report.claims.base import Tables
from beliefprobe.report.sections.probing import auc_with_interval
from beliefprobe.stats.auc import SIGNIFICANCE

HEADLINES = 1
SHOWN = {"Detector": "detector", "The detector's paired lead": "detector_comparisons"}


def findings(tables: Tables, probes: Sequence[str]) -> list[tuple[str, str]]:
    rows: list[Any] = list(tables["detector"].itertuples())
    questions = ["Can the detector be used?", f"And one that reads {rows[-1].when} the answer?"]
    return [
        (question, _answer(row, tables)) for question, row in zip(questions, rows, strict=False)
    ]


def _answer(row: Any, tables: Tables) -> str:
    if row.status != "ok":
        return f"There is none: {row.status}."
    reach = f"{row.when} the answer it reaches AUC {auc_with_interval(row)}"
    if row.auc_low <= 0.5:
        return f"No: {reach}, which may be chance."
    tests = tables["detector_comparisons"].set_index(["method", "against"])
    words = tests.loc[row.method, "bag_of_words"]
    ahead = words.p_holm < SIGNIFICANCE and words.auc_difference > 0
    return (
        f"{'Yes' if row.reached else 'Only for ranking'}: {reach}, "
        f"{'' if ahead else 'not clearly '}ahead of a bag of words at {words.rival_auc:.2f}. "
        f"{row.promise}"
    )
