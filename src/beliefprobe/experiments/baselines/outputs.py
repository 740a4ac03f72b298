"""The output baselines' scores, and their rows of the summary."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from beliefprobe.engine.spec import Artifact
from beliefprobe.pipeline.subsets import cv_splits, measure
from beliefprobe.probes.base import Scores, Setting, Training
from beliefprobe.probes.nested import validate

SEMANTIC_ENTROPY = "semantic_entropy"
ByPrefix = Mapping[str, Artifact]
"""Artifacts by the prefix that their rows' ids have among the examples."""


def read_outputs(examples: pd.DataFrame, outputs: ByPrefix, entropies: ByPrefix) -> pd.DataFrame:
    """Reads a column for each output baseline, in which a higher score means correct."""
    scores = {}
    if outputs:
        confidence = _read_by_id(examples, outputs, "confidence.parquet")
        scores["p_true"] = confidence.true_log_odds
        scores["token_entropy"] = -confidence.entropy
        scores["log_likelihood"] = confidence.log_likelihood
    if entropies:
        scores[SEMANTIC_ENTROPY] = -_read_by_id(examples, entropies, "entropy.parquet").entropy
    return pd.DataFrame(scores, examples.index)


def summarise_outputs(examples: pd.DataFrame, primary: str, outputs: pd.DataFrame) -> pd.DataFrame:
    """Measures each output baseline on each subset's rows that have a score."""
    rows = []
    for subset, whole in cv_splits(examples, primary).items():
        for method, column in outputs.items():
            split = whole.only(column.notna().to_numpy()) if whole.status == "ok" else whole
            if split.status == "ok":
                # Nothing is fitted but the threshold that balanced accuracy needs.
                scores = validate(_as_given, [{}], column.to_numpy(), split).scores
            else:
                scores = None
            rows.append({"subset": subset, "method": method} | measure(split, scores))
    return pd.DataFrame(rows)


def _read_by_id(examples: pd.DataFrame, artifacts: ByPrefix, file: str) -> pd.DataFrame:
    """Reads a row for each example, which is empty where no artifact has one."""
    pieces = []
    for prefix, artifact in artifacts.items():
        piece = pd.read_parquet(artifact / file)
        pieces.append(piece.set_index(prefix + piece.id.astype("str")).drop(columns="id"))
    return pd.concat(pieces).astype(float).reindex(examples.id).set_index(examples.index)


def _as_given(training: Training, test: np.ndarray, settings: Sequence[Setting]) -> Scores:
    return test[None]
