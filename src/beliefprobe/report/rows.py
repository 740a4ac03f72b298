"""Picks rows and estimates out of a study's tables."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from beliefprobe.stats.intervals import Estimate

Tables = Mapping[str, pd.DataFrame]
"""A study's tables by name. Every table has the columns `model` and `dataset`."""


def by_model_and_dataset(tables: Tables) -> Iterator[tuple[str, str, Tables]]:
    """Yields each model and data set, with its rows of every table."""
    pairs = pd.concat([table[["model", "dataset"]] for table in tables.values()])
    for model, dataset in pairs.dropna().drop_duplicates().itertuples(index=False):
        rows = {
            name: table[(table.model == model) & (table.dataset == dataset)]
            for name, table in tables.items()
        }
        yield model, dataset, rows


def has_rows(tables: Tables, names: Sequence[str]) -> bool:
    """Tells whether any of the named tables has a row."""
    return any(len(tables.get(name, ())) for name in names)


def usable(table: pd.DataFrame, **values: Any) -> pd.DataFrame:
    """Returns the rows whose `status`, if any, is "ok", and whose columns have these values."""
    rows = table[table.status == "ok"] if "status" in table else table
    for column, value in values.items():
        if rows.empty:
            # An empty table may lack the column.
            break
        rows = rows[rows[column] == value]
    return rows


def estimate_of(row: Any, column: str = "value") -> Estimate:
    """Reads an estimate from a row's `<column>`, `<column>_low` and `<column>_high`."""
    return Estimate(row[column], row[f"{column}_low"], row[f"{column}_high"])
