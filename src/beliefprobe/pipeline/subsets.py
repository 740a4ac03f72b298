"""The analyses that an examples table allows: all rows, the curated ones, and cut-offs as wrong."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from beliefprobe.probes.cv_split import CVSplit

CUT_OFF_AS_WRONG = "cut_off_as_wrong"
COLUMNS = ["label", "fold", "group", "cut_off", "curated", "response_length"]


def lengths_read(primary: str) -> list[str]:
    """The lengths that a probe at the primary position could see."""
    return ["prompt_length", *(["response_length"] if primary == "response_end" else [])]


def read_examples(folder: Path, *more: str) -> pd.DataFrame:
    path = folder / "examples.parquet"
    present = pq.read_schema(path).names
    return pd.read_parquet(
        path, columns=[c for c in dict.fromkeys([*COLUMNS, *more]) if c in present]
    )


def designs(examples: pd.DataFrame, primary: str) -> dict[str, CVSplit]:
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
    """In an order that keeps a prompt's answers together; a smaller sample starts a larger one."""
    # By group too, as one instruction may be the prompt of many different contexts.
    prompts = examples.groupby(["prompt", "group"], sort=False).ngroup().to_numpy()
    order = np.random.default_rng(seed).random(len(prompts))[prompts].argsort(stable=True)
    return order[eligible[order]][:limit]


def measure(split: CVSplit, scores: np.ndarray | None) -> dict[str, Any]:
    """A table's columns for one method; without figures where the split's status is not ok."""
    figures = dict.fromkeys(["auc", "auc_low", "auc_high", "balanced_accuracy"], np.nan)
    if scores is not None:
        interval = split.auc(scores).interval()
        figures = dict(zip(figures, [*interval, split.balanced_accuracy(scores)], strict=True))
    rows = int(split.labelled.sum())
    rate = split.correct.sum() / rows if rows else np.nan
    return figures | {"positive_rate": rate, "n": rows, "status": split.status}


def by_source(examples: pd.DataFrame, split: CVSplit, scores: np.ndarray) -> pd.DataFrame:
    """Measures one method's held-out scores within each value of `source`, if there is one."""
    sources = examples.groupby("source").indices if "source" in examples else {}
    table = []
    for source, rows in sources.items():
        within = split.take(np.asarray(rows))
        figures = measure(within, scores[rows] if within.status == "ok" else None)
        table.append({"source": source} | figures)
    return pd.DataFrame(table, columns=["source", *measure(split, None)])
