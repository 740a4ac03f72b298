"""The analyses that an examples table allows: all rows, the curated ones, and cut-offs as wrong."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.stats.intervals import columns

CUT_OFF_AS_WRONG = "cut_off_as_wrong"
COLUMNS = ["label", "fold", "group", "cut_off", "curated", "response_length"]


def lengths_read(primary: str) -> list[str]:
    """Names the length columns that a probe at the primary position could see."""
    return ["prompt_length", *(["response_length"] if primary == "response_end" else [])]


def read_examples(folder: Path, *more: str) -> pd.DataFrame:
    """Reads the columns that define the subsets, and those of `more` that the table has."""
    path = folder / "examples.parquet"
    present = pq.read_schema(path).names
    wanted = dict.fromkeys([*COLUMNS, *more])
    return pd.read_parquet(path, columns=[name for name in wanted if name in present])


def cv_splits(examples: pd.DataFrame, primary: str) -> dict[str, CVSplit]:
    """Builds each subset's split over all rows. A row outside a subset has no label there."""
    labels = examples.label.to_numpy(float, na_value=np.nan)
    folds, groups = examples.fold.to_numpy(), pd.factorize(examples.group, sort=True)[0]
    subsets = {"all": CVSplit(labels, folds, groups)}
    if "curated" in examples:
        subsets["curated"] = subsets["all"].only(examples.curated.to_numpy())
    if (unlabelled := examples.cut_off.to_numpy() & np.isnan(labels)).any():
        subsets[CUT_OFF_AS_WRONG] = CVSplit(np.where(unlabelled, 0, labels), folds, groups)
    # Baselines must be judged on the probe's rows, and an empty response has no state to read.
    readable = (examples.response_length.to_numpy() > 0) | (primary != "response_end")
    return {name: split.only(readable) for name, split in subsets.items()}


def sample_rows(examples: pd.DataFrame, eligible: np.ndarray, limit: int, seed: int) -> np.ndarray:
    """Draws up to `limit` eligible rows, in an order that keeps a prompt's answers together.

    A smaller sample is the start of a larger one.
    """
    # By group too, as one instruction may be the prompt of many different contexts.
    prompts = examples.groupby(["prompt", "group"], sort=False).ngroup().to_numpy()
    prompt_keys = np.random.default_rng(seed).random(len(prompts))
    order = prompt_keys[prompts].argsort(stable=True)
    return order[eligible[order]][:limit]


def measure(split: CVSplit, scores: np.ndarray | None) -> dict[str, Any]:
    """Returns a table's columns for one method. Without `scores`, the estimates are NaN."""
    estimates = dict.fromkeys(["auc", "auc_low", "auc_high", "balanced_accuracy"], np.nan)
    if scores is not None:
        estimates |= columns("auc", split.auc(scores).interval())
        estimates["balanced_accuracy"] = split.balanced_accuracy(scores)
    rows = int(split.labelled.sum())
    rate = split.correct.sum() / rows if rows else np.nan
    return estimates | {"positive_rate": rate, "n": rows, "status": split.status}


def by_source(examples: pd.DataFrame, split: CVSplit, scores: np.ndarray) -> pd.DataFrame:
    """Measures one method's held-out scores within each value of `source`, if there is one."""
    sources = examples.groupby("source").indices if "source" in examples else {}
    table = []
    for source, rows in sources.items():
        within = split.take(np.asarray(rows))
        estimates = measure(within, scores[rows] if within.status == "ok" else None)
        table.append({"source": source} | estimates)
    return pd.DataFrame(table, columns=["source", *measure(split, None)])
