"""Fits a detector without each fold, to judge it, and once on all folds, to export."""

from functools import cache

import numpy as np
import pandas as pd

from beliefprobe.config.paper import PAPER_GRID
from beliefprobe.core.store import NAME, Store
from beliefprobe.detection import search
from beliefprobe.detection.saved import save_detector
from beliefprobe.detection.scorer import Scorer, View
from beliefprobe.engine.job import Job
from beliefprobe.pipeline.subsets import cv_splits, read_examples, sample_rows
from beliefprobe.probes import centroid
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.probes.nested import select, validate

POSITIONS = {
    "before": ["prompt_end", "prompt_mean"],
    "after": ["response_end", "response_mean", "prompt_end"],
}
FIRST_FOLD = "first_fold"
ROWS_SCORED_AT_ONCE = 1024


def design_for(examples: pd.DataFrame, when: str) -> CVSplit:
    return cv_splits(examples, POSITIONS[when][0])["all"]


def run(job: Job) -> None:
    when, layers = job.settings["when"], job.settings["layers"]
    store = Store(job.inputs["store"] / NAME)
    examples = read_examples(job.inputs["examples"], "prompt")
    split = design_for(examples, when)
    rows = np.sort(
        sample_rows(examples, split.labelled, job.settings["rows"], job.settings["seed"])
    )
    split = split.only(examples.index.isin(rows))
    if split.status != "ok":
        save_detector(job.folder, {"status": split.status})
        return
    folds = split.fold_numbers
    views = [(position, layer) for position in POSITIONS[when] for layer in layers]
    states = {view: store.read(*view)[rows] for view in views}

    def fit(without: int | None) -> Scorer:
        kept = split.folds[rows] != without
        return search.fit(lambda view: states[view][kept], views, split.take(rows[kept]))

    held_out = np.empty(len(split.folds))
    for fold in job.progress(folds, len(folds)):
        scorer = fit(fold)
        held_out[split.folds == fold] = _score(store, scorer, split.folds == fold)
        if fold == folds[0]:
            save_detector(job.folder / FIRST_FOLD, {"status": "ok"}, scorer)
    final = fit(None)
    scores = {
        "p_correct": _score(store, final, np.ones(len(held_out), bool)),
        "p_held_out": held_out,
        "pls_centroid": _papers_detector(store, POSITIONS[when][0], layers, split),
    }
    job.save("scores", pd.DataFrame(scores))
    save_detector(job.folder, {"status": "ok", "trained_rows": len(rows)}, final)


def _score(store: Store, scorer: Scorer, wanted: np.ndarray) -> np.ndarray:
    array, scores = cache(store.array), []

    def read(view: View, rows: slice) -> np.ndarray:
        return np.asarray(array(view[0])[store.layers.index(view[1]), rows])[wanted[rows]]

    for start in range(0, len(wanted), ROWS_SCORED_AT_ONCE):
        if wanted[rows := slice(start, start + ROWS_SCORED_AT_ONCE)].any():
            scores.append(scorer(np.stack([read(view, rows) for view in scorer.views], 1)))
    return np.concatenate(scores)


def _papers_detector(store: Store, position: str, layers: list[int], split: CVSplit) -> np.ndarray:
    states = (np.nan_to_num(store.read(position, layer)) for layer in layers)
    fits = [validate(centroid.score, PAPER_GRID, each, split) for each in states]
    return select(fits, split).scores
