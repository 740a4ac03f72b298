"""Whether the detector can be used, for one model on one data set."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from beliefprobe.core.controls import CONTROLS
from beliefprobe.report.claims.base import Tables
from beliefprobe.report.phrasing import Finding, answer, claimed

HEADLINES = 1
SHOWN = {"Detector": "detector", "The detector's paired lead": "detector_comparisons"}


def findings(tables: Tables, probes: Sequence[str]) -> Iterator[Finding]:
    for detector in tables["detector"].itertuples():
        if detector.method == "detector":
            claim, question = "B13.detector", "Can the detector be used?"
        else:
            claim, question = (
                "B13.second_detector",
                f"And one that reads {detector.when} the answer?",
            )
        yield from answer(tables, claim, question, partial(_describe, detector))


def _describe(detector: Any, row: Any) -> str:
    return (
        f"{detector.when} the answer it reaches AUC {claimed(row)}, against {row.control:.2f} for "
        f"{CONTROLS.get(row.against, row.against)}. {detector.promise}"
    )
