"""Fits a detector without each fold, to judge it, and once on all folds, to export."""

from functools import cache

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float

from beliefprobe.config.paper import PAPER_GRID
from beliefprobe.core.store import NAME, Store
from beliefprobe.detection import search
from beliefprobe.detection.saved import save_detector
from beliefprobe.detection.scorer import Scorer, View
from beliefprobe.engine.job import Job
from beliefprobe.experiments.detector.specs import POSITIONS, FitDetectorSpec, When
from beliefprobe.pipeline.subsets import cv_splits, read_examples, sample_rows
from beliefprobe.probes import centroid
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.probes.nested import select, validate

FIRST_FOLD = "first_fold"
"""The folder of the detector that was fitted without the first fold."""
ROWS_SCORED_AT_ONCE = 1024


def run(job: Job, spec: FitDetectorSpec) -> None:
    """Saves the detector, and every row's score by it and by the one fitted without its fold."""
    store = Store(spec.store / NAME)
    examples = read_examples(spec.examples.folder, "prompt")
    split = readable_split(examples, spec.when)
    rows = np.sort(sample_rows(examples, split.labelled, spec.max_rows, spec.seed))
    split = split.only(examples.index.isin(rows))
    if split.status != "ok":
        save_detector(job.folder, {"status": split.status})
        return
    views = [(position, layer) for position in POSITIONS[spec.when] for layer in spec.layers]
    states = {view: store.read(*view)[rows] for view in views}

    def fit(without_fold: int | None) -> Scorer:
        kept = split.folds[rows] != without_fold
        return search.fit(lambda view: states[view][kept], views, split.take(rows[kept]))

    folds, held_out = np.unique(split.folds), np.empty(len(examples))
    for fold in job.progress(folds, len(folds)):
        scorer, in_fold = fit(without_fold=fold), split.folds == fold
        held_out[in_fold] = _score(store, scorer, in_fold)
        if fold == folds[0]:
            save_detector(job.folder / FIRST_FOLD, {"status": "ok"}, scorer)
    final = fit(without_fold=None)
    scores = {
        "p_correct": _score(store, final, np.ones(len(examples), bool)),
        "p_held_out": held_out,
        "pls_centroid": _pls_centroid_scores(store, spec, split),
    }
    job.save("scores", pd.DataFrame(scores))
    save_detector(job.folder, {"status": "ok", "trained_rows": len(rows)}, final)


def readable_split(examples: pd.DataFrame, when: When) -> CVSplit:
    """Returns the split in which only rows that this kind of detector can read have a label."""
    return cv_splits(examples, POSITIONS[when][0])["all"]


def _score(
    store: Store, scorer: Scorer, wanted: Bool[np.ndarray, " row"]
) -> Float[np.ndarray, " wanted"]:
    """Reads the store a block at a time, as all rows' states might not fit in memory."""
    array_at, scores = cache(store.array), []

    def read(view: View, block: slice) -> np.ndarray:
        position, layer = view
        states = np.asarray(array_at(position)[store.layers.index(layer), block])
        return states[wanted[block]]

    for start in range(0, len(wanted), ROWS_SCORED_AT_ONCE):
        block = slice(start, start + ROWS_SCORED_AT_ONCE)
        if wanted[block].any():
            scores.append(scorer(np.stack([read(view, block) for view in scorer.views], axis=1)))
    return np.concatenate(scores)


def _pls_centroid_scores(store: Store, spec: FitDetectorSpec, split: CVSplit) -> np.ndarray:
    """Scores rows out of fold by the paper's detector: the nearest centroid in PLS space."""
    position = POSITIONS[spec.when][0]
    by_layer = (np.nan_to_num(store.read(position, layer)) for layer in spec.layers)
    fits = [validate(centroid.score, PAPER_GRID, states, split) for states in by_layer]
    return select(fits, split).scores
