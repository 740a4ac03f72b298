"""The columns that end a row of results, and tables that keep every column."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from beliefprobe.engine.tables import Table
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


def tabulate(rows: Sequence[Row], table: Table) -> pd.DataFrame:
    """Builds a piece of a table that has `n`, with all its columns even where no row fills one."""
    piece = pd.DataFrame(rows)
    # These are kept, for `Job.save_table` to accept or refuse.
    undeclared = [name for name in piece if name not in table.columns]
    return piece.reindex(columns=[*undeclared, *table.columns]).astype({"n": "Int64"})
