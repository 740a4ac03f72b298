"""Sets the threshold and tabulates a detector, from its held-out predictions alone."""

from typing import Any

import numpy as np
import pandas as pd

from beliefprobe.atomic import read_json, write_json
from beliefprobe.detection import curves
from beliefprobe.detection.saved import CARD
from beliefprobe.detection.threshold import Threshold, choose_threshold
from beliefprobe.experiments.detector.fit import design_for
from beliefprobe.experiments.detector.rivals import compare
from beliefprobe.experiments.detector.rows import class_view, confident_errors, worth_labelling
from beliefprobe.probes.design import Design
from beliefprobe.report.csv import write_csv
from beliefprobe.stages.job import Job
from beliefprobe.stages.subsets import measure, read_examples


def run(job: Job) -> None:
    settings, card = job.settings, read_json(job.inputs["fitted"] / CARD)
    examples = read_examples(job.inputs["examples"], "id", "prompt", "response", "generated")
    design = design_for(examples, settings["when"])
    tables: dict[str, pd.DataFrame] = {}
    if card["status"] == "ok":
        examples = examples.join(pd.read_parquet(job.inputs["fitted"] / "scores.parquet"))
        figures = measure(design, _less_the_base_rate(examples.p_held_out.to_numpy(), design))
        threshold, quality, tables = _assess(job, examples, design)
        tables["detector_comparisons"] = compare(job, examples, design)
        if settings["name"] == "detector":
            tables["class_view"] = class_view(job, design, card["views"][0])
        examples["flag"] = ~(examples.p_correct >= threshold.threshold)
        promise = _promise(threshold, settings)
        views = ", ".join(f"{position} {layer}" for position, layer in card["views"])
        details = quality | vars(threshold) | {"promise": promise, "views": views}
        card = {"threshold": vars(threshold), "promise": promise, "held_out": figures | quality}
    else:
        figures, details = measure(design, None) | {"status": card["status"]}, {}
        examples = examples.assign(p_correct=np.nan, p_held_out=np.nan, flag=True)
    own = {"method": settings["name"]}
    job.save("summary", pd.DataFrame([{"subset": "all"} | own | figures]))
    job.save("detector", pd.DataFrame([own | {"when": settings["when"]} | figures | details]))
    for name, table in tables.items():
        job.save(name, table.assign(**own, when=settings["when"]))
    write_json(job.folder / "card.json", card)
    scores = ["id", "label", "p_correct", "p_held_out", "flag"]
    write_csv(job.folder / "scores.csv", examples[scores])
    write_csv(job.folder / "to_label.csv", worth_labelling(examples))


def _assess(
    job: Job, examples: pd.DataFrame, design: Design
) -> tuple[Threshold, dict[str, float], dict[str, pd.DataFrame]]:
    settings, rows = job.settings, design.labelled
    scores, correct = examples.p_held_out.to_numpy()[rows], design.correct[rows]
    asked = settings["error_rate"], settings["confidence"]
    threshold = choose_threshold(scores, correct, design.groups[rows], *asked)
    tables = {
        "reliability": curves.reliability(scores, correct),
        "risk_coverage": curves.risk_coverage(scores, correct),
        "confident_errors": confident_errors(examples),
    }
    if settings["when"] == "before" and examples.generated.all():
        # A cut-off answer costs the most tokens and solves nothing, so it counts here.
        solved, tokens = examples.label.fillna(0) == 1, examples.response_length
        parts = (part.to_numpy() for part in (examples.p_held_out, solved.astype(bool), tokens))
        tables["tokens_saved"] = curves.tokens_saved(*parts)
    quality = curves.quality(scores, correct, settings["precision"])
    return threshold, {name: float(value) for name, value in quality.items()}, tables


def _less_the_base_rate(scores: np.ndarray, design: Design) -> np.ndarray:
    """So that zero is the cut with the best balanced accuracy, set without the fold's labels."""
    rates = {fold: np.nanmean(design.labels[design.folds != fold]) for fold in set(design.folds)}
    return scores - np.array([rates[fold] for fold in design.folds])


def _promise(found: Threshold, settings: dict[str, Any]) -> str:
    promise = (
        f"On data like its own it lets {found.coverage:.0%} of rows through, of which at most "
        f"{found.error_bound:.1%} are wrong, with {settings['confidence']:.0%} confidence."
    )
    out_of_reach = f"An error rate of {100 * settings['error_rate']:g}% is out of reach. "
    return promise if found.reached else out_of_reach + promise
