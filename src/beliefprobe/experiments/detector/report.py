"""Whether the detector can be used, for one model on one data set."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from beliefprobe.core.controls import CONTROLS
from beliefprobe.report.findings import Finding, answer, bracketed
from beliefprobe.report.rows import Tables, usable
from beliefprobe.report.section import Examples, Section


def findings(tables: Tables, probes: Sequence[str]) -> Iterator[Finding]:
    """Yields whether each detector can be used."""
    for detector in tables["detector"].itertuples():
        if detector.method == "detector":
            claim, question = "B13.detector", "Can the detector be used?"
        else:
            claim = "B13.second_detector"
            question = f"And one that reads {detector.when} the answer?"
        yield from answer(tables, claim, question, partial(_describe, detector))


def _describe(detector: Any, row: Any) -> str:
    return (
        f"{detector.when} the answer it reaches AUC {bracketed(row)}, against {row.control:.2f} "
        f"for {CONTROLS.get(row.against, row.against)}. {detector.promise}"
    )


def _examples(tables: Tables) -> dict[str, Any]:
    points = [
        [round(row["x"], 2), round(row["y"], 2), round(row["z"], 2), row["label"]]
        for row in tables["class_view"].to_dict("records")
    ]
    errors = usable(tables["confident_errors"], method="detector").to_dict("records")
    if not points and not errors:
        return {}
    return {"points": points, "sentences": tables["sentences"].to_dict("records"), "errors": errors}


SECTION = Section(
    findings=findings,
    headlines=1,
    tables={"Detector": "detector", "The detector's paired lead": "detector_comparisons"},
    examples=Examples(Path(__file__).with_name("templates"), _examples),
)
