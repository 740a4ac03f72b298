"""Sets the threshold and tabulates a detector, from its held-out predictions alone."""

import numpy as np
import pandas as pd

from beliefprobe.core.atomic import read_json, write_json
from beliefprobe.core.csv import write_csv
from beliefprobe.data.label_sheet import label_sheet
from beliefprobe.detection import curves
from beliefprobe.detection.blank import blank_test, special_texts
from beliefprobe.detection.promise import auc_of, terms
from beliefprobe.detection.saved import CARD
from beliefprobe.detection.threshold import Threshold, choose_threshold
from beliefprobe.engine.job import Job
from beliefprobe.experiments.detector.baselines import compare
from beliefprobe.experiments.detector.fit_detector import design_for
from beliefprobe.experiments.detector.rows import class_view, confident_errors, worth_labelling
from beliefprobe.lm.tokens import load_tokenizer
from beliefprobe.pipeline.subsets import by_source, measure, read_examples
from beliefprobe.pipeline.weights import model_folder
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.stats.intervals import Estimate
from beliefprobe.stats.verdicts import Ruling, detects

COLUMNS_READ = ("id", "prompt", "response", "generated", "key", "context", "source")


def run(job: Job) -> None:
    settings, card = job.settings, read_json(job.inputs["fitted"] / CARD)
    examples = read_examples(job.inputs["examples"], *COLUMNS_READ)
    split = design_for(examples, settings["when"])
    tables: dict[str, pd.DataFrame] = {}
    if card["status"] == "ok":
        examples = examples.join(pd.read_parquet(job.inputs["fitted"] / "scores.parquet"))
        examples["blank"] = _blank_rows(job, examples)
        examples["p_correct"] = examples.p_correct.mask(examples.blank)
        centred = _less_the_base_rate(examples.p_held_out.to_numpy(), split)
        figures, sources = measure(split, centred), by_source(examples, split, centred)
        job.save("by_source", sources.assign(subset="all", method=settings["name"]))
        threshold, quality, tables = _assess(job, examples, split)
        tables["detector_comparisons"] = compare(job, examples, split)
        if settings["name"] == "detector":
            tables["class_view"] = class_view(job, split, card["views"][0])
        views = ", ".join(f"{position} {layer}" for position, layer in card["views"])
        ruling = _judge(figures, tables["detector_comparisons"])
        cut_off = bool(examples.cut_off.any())
        card = terms(ruling, threshold, settings["error_rate"], settings["confidence"], cut_off)
        examples["flag"] = ~(examples.p_correct >= card["threshold"]["threshold"])
        said = {key: card[key] for key in ("verdict", "control", "promise")}
        details = quality | card["threshold"] | said | {"views": views}
        card["held_out"] = figures | quality
    else:
        figures, details = measure(split, None) | {"status": card["status"]}, {}
        examples = examples.assign(p_correct=np.nan, p_held_out=np.nan, flag=True)
    method = {"method": settings["name"]}
    job.save("summary", pd.DataFrame([{"subset": "all"} | method | figures]))
    job.save("detector", pd.DataFrame([method | {"when": settings["when"]} | figures | details]))
    for name, table in tables.items():
        job.save(name, table.assign(**method, when=settings["when"]))
    write_json(job.folder / "card.json", card)
    scores = ["id", "label", "p_correct", "p_held_out", "flag"]
    write_csv(job.folder / "scores.csv", examples[scores])
    write_csv(job.folder / "to_label.csv", label_sheet(worth_labelling(examples)))


def _assess(
    job: Job, examples: pd.DataFrame, split: CVSplit
) -> tuple[Threshold, dict[str, float], dict[str, pd.DataFrame]]:
    settings, rows = job.settings, split.labelled
    scores, correct = examples.p_held_out.to_numpy()[rows], split.correct[rows]
    asked = settings["error_rate"], settings["confidence"]
    # A cut-off answer has no label, but whoever is handed one has no right answer.
    counted = examples[examples.label.notna() | examples.cut_off]
    offered = counted.p_held_out.mask(counted.blank).fillna(0).to_numpy()
    right = counted.label.fillna(0).to_numpy() == 1
    threshold = choose_threshold(offered, right, split.groups[counted.index], *asked)
    tables = {
        "reliability": curves.reliability(scores, correct),
        "risk_coverage": curves.risk_coverage(offered, right),
        "confident_errors": confident_errors(examples),
    }
    if settings["when"] == "before" and examples.generated.all():
        # A cut-off answer costs the most tokens and solves nothing, so it counts here.
        solved, tokens = examples.label.fillna(0) == 1, examples.response_length
        parts = (part.to_numpy() for part in (examples.p_held_out, solved.astype(bool), tokens))
        tables["tokens_saved"] = curves.tokens_saved(*parts)
    quality = curves.quality(scores, correct, settings["precision"])
    return threshold, {name: float(value) for name, value in quality.items()}, tables


def _blank_rows(job: Job, examples: pd.DataFrame) -> np.ndarray:
    if job.settings["when"] == "before":
        return np.zeros(len(examples), bool)
    tokenizer = load_tokenizer(model_folder(job.work, job.settings["model"]))
    return examples.response.map(blank_test(special_texts(tokenizer))).to_numpy(bool)


def _judge(figures: dict[str, float], comparisons: pd.DataFrame) -> Ruling:
    leads = comparisons.set_index("against")[["auc_difference", "low", "high"]]
    return detects(auc_of(figures), {name: Estimate(*lead) for name, *lead in leads.itertuples()})


def _less_the_base_rate(scores: np.ndarray, split: CVSplit) -> np.ndarray:
    """So that zero is the cut with the best balanced accuracy, set without the fold's labels."""
    rates = {fold: np.nanmean(split.labels[split.folds != fold]) for fold in set(split.folds)}
    return scores - np.array([rates[fold] for fold in split.folds])
