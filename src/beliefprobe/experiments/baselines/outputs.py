"""The output baselines' scores, and their rows of the summary."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from beliefprobe.pipeline.subsets import cv_splits, measure
from beliefprobe.probes.base import Scores, Setting, Training
from beliefprobe.probes.nested import validate

SEMANTIC = "semantic_entropy"


def read_outputs(
    examples: pd.DataFrame, rereads: dict[str, Path], meanings: dict[str, Path]
) -> pd.DataFrame:
    """A column a baseline, higher for correct. Folders are keyed by what starts their rows' ids."""

    def joined(folders: dict[str, Path], name: str) -> pd.DataFrame:
        tables = {start: pd.read_parquet(f / f"{name}.parquet") for start, f in folders.items()}
        pieces = [each.set_index(start + each.id.astype("str")) for start, each in tables.items()]
        table = pd.concat(pieces).drop(columns="id").astype(float)
        return table.reindex(examples.id).set_index(examples.index)

    scores = {}
    if rereads:
        found = joined(rereads, "confidence")
        scores["p_true"] = found.true_log_odds
        scores["token_entropy"] = -found.entropy
        scores["log_likelihood"] = found.log_likelihood
    if meanings:
        scores[SEMANTIC] = -joined(meanings, "meanings").entropy
    return pd.DataFrame(scores, examples.index)


def summary(examples: pd.DataFrame, primary: str, outputs: pd.DataFrame) -> pd.DataFrame:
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


def _as_given(training: Training, test: np.ndarray, settings: Sequence[Setting]) -> Scores:
    return test[None]
