"""The columns that end a row of results, and tables that keep every column."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.stats.intervals import columns

Row = dict[str, Any]


def count_columns(split: CVSplit) -> Row:
    """Returns `n`, the number of labelled rows, and `status`, which says if they are enough."""
    return {"n": int(split.labelled.sum()), "status": split.status}


def auc_columns(split: CVSplit, scores: np.ndarray) -> Row:
    """Returns the count columns, after the AUC and its bounds where the rows allow one."""
    if split.status != "ok":
        return count_columns(split)
    return columns("auc", split.auc(scores).interval()) | count_columns(split)


def tabulate(rows: Sequence[Row], names: Sequence[str]) -> pd.DataFrame:
    """Builds a table with the columns `names`, `n` and `status`, even where no row fills one."""
    return pd.DataFrame(rows, columns=[*names, "n", "status"]).astype({"n": "Int64"})


def with_interval(*names: str) -> list[str]:
    """Lists each column's name, followed by those of its two bounds."""
    return [name + suffix for name in names for suffix in ("", "_low", "_high")]
